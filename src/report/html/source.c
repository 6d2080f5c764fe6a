/* The source of the functions that have metrics, from the files that match their hashes. */
#include "report/html/parts.h"
#include "report/overview.h"
#include "report/words.h"
#include "symbols/source_hashes.h"

enum { MOST_BYTES = 2 << 20 };

static const char *const reasons[] = {
    [SOURCE_UNKNOWN] = "no hash of it was taken at recording",
    [SOURCE_NEWER] = "it was edited after the program was built or started",
    [SOURCE_GONE] = "it cannot be read",
    [SOURCE_CHANGED] = "it has changed since the recording",
};

struct used_file {
    ARRAY(struct frame) frames;
};

struct embedding {
    const struct call_tree *tree;
    size_t bytes;
    size_t installed;      /* files, which are too many to list, and nobody's secret */
    packet held, left_out; /* for the account */
};

static void append(packet *out, const char *words)
{
    pack_bytes(out, words, strlen(words));
}

static json_t *blocks_json(struct embedding *embedding, const struct source_text *source,
                           const bool *is_shown)
{
    json_t *blocks = json_array(), *lines = NULL;
    for (size_t line = 1; line <= source->lines.count; line++) {
        if (!is_shown[line])
            continue;
        if (!is_shown[line - 1])
            json_array_append_new(blocks,
                                  json_pack("[Io]", (json_int_t)line, lines = json_array()));
        json_array_append_new(lines, text(source->lines.at[line - 1]));
        embedding->bytes += strlen(source->lines.at[line - 1]);
    }
    return blocks;
}

static json_t *embed(struct embedding *embedding, const char *file, char *contents,
                     const struct used_file *used)
{
    struct source_text source = {.file = file};
    for (char *line; (line = strsep(&contents, "\n"));)
        PUSH(source.lines, line);
    bool *is_shown = NEW(bool, source.lines.count + 1);
    TABLE(struct line_range) last_ranges = {0};
    size_t listed = embedding->held.count;
    append(&embedding->held, heap_printf("  %s:", words_plain(file)));
    EACH (frame, used->frames) {
        if (frame->line > source.lines.count)
            continue;
        const char *function = call_tree_text(embedding->tree, frame->name);
        struct line_range *range = ENTRY(last_ranges, frame->name, 0);
        if (!range->first)
            append(&embedding->held, heap_printf("%s %s", last_ranges.values.count > 1 ? "," : "",
                                                 words_plain(function)));
        if (frame->line > range->last) {
            *range = definition_around(&source, function, frame->line);
            memset(is_shown + range->first, true, range->last - range->first + 1);
        }
    }
    append(&embedding->held, "\n");
    if (is_installed_source(file)) {
        embedding->held.count = listed;
        embedding->installed++;
    }
    return blocks_json(embedding, &source, is_shown);
}

json_t *source_json(const struct page *page, const bool *is_used, packet *account)
{
    json_t *files = json_array();
    if (!page->source_run)
        return files;
    TABLE(struct used_file) used = {0};
    struct map seen = {0};
    EACH (path, page->tree->paths) {
        struct frame frame = path->frame;
        size_t known = seen.keys.count;
        if (is_used[path - page->tree->paths.at] && frame.line &&
            map_intern(&seen, frame.name, pair(frame.file, frame.line)) == known) {
            struct used_file *file = ENTRY(used, frame.file, 0);
            PUSH(file->frames, frame);
        }
    }

    struct source_hashes hashes = source_hashes_read(page->source_run);
    struct embedding embedding = {.tree = page->tree};
    EACH (file, used.values) {
        int id = (int)KEY_OF(used, file).a;
        const char *name = call_tree_text(page->tree, id);
        char *contents;
        enum source_state state = source_hashes_open(&hashes, name, &contents);
        if (state == SOURCE_MATCHES && embedding.bytes < MOST_BYTES) {
            SORT_BY(file->frames, line);
            json_array_append_new(files, json_pack("{si so}", "file", id, "blocks",
                                                   embed(&embedding, name, contents, file)));
            continue;
        }
        const char *reason = state == SOURCE_MATCHES ? "the page is full" : reasons[state];
        json_array_append_new(files, json_pack("{si ss}", "file", id, "missing", reason));
        if (state != SOURCE_UNKNOWN)
            append(&embedding.left_out, heap_printf("  %s: %s\n", words_plain(name), reason));
    }
    if (embedding.installed)
        append(&embedding.held,
               heap_printf("  those in %s of installed libraries\n",
                           words_counted((double)embedding.installed, "file", "files")));
    append(account, embedding.held.count
                        ? "It holds the source of these functions; --no-source leaves it out.\n"
                    : used.values.count && !hashes.files.texts.count
                        ? "It holds no source: only files that 'nacre record' found can be shown.\n"
                        : "It holds no source.\n");
    pack_bytes(account, embedding.held.at, embedding.held.count);
    append(account, embedding.left_out.count ? "Left out:\n" : "");
    pack_bytes(account, embedding.left_out.at, embedding.left_out.count);
    return files;
}
