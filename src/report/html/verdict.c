/* The summary, in its own words, with the call paths that they are about. */
#include "report/hang.h"
#include "report/html/parts.h"
#include "report/placement.h"
#include "report/summary.h"

enum { MOST_FINDINGS = 8, MOST_HOT_SPOTS = 10 };

struct telling {
    const struct profile *profile;
    const struct overview *overview;
    const struct finding *finding;
};

static void tell_headline(FILE *out, const void *context)
{
    const struct telling *telling = context;
    print_headline(out, telling->profile, telling->overview);
}

static void tell_finding(FILE *out, const void *context)
{
    const struct telling *telling = context;
    print_finding(out, telling->profile->trace, telling->finding);
}

static void tell_why_no_finding(FILE *out, const void *context)
{
    const struct telling *telling = context;
    const struct profile *profile = telling->profile;
    if (!telling->overview->findings.count && !profile->standings.count &&
        !profile->flaws[FLAW_PROFILED])
        print_findings(out, profile->trace, telling->overview);
}

static void tell_hang(FILE *out, const void *context)
{
    hang_print(out, ((const struct telling *)context)->profile);
}

static void tell_files(FILE *out, const void *context)
{
    const struct telling *telling = context;
    print_files(out, telling->profile, telling->overview);
}

static json_t *findings_json(struct telling telling)
{
    json_t *findings = json_array();
    EACH (finding, telling.overview->findings) {
        if (json_array_size(findings) == MOST_FINDINGS)
            break;
        telling.finding = finding;
        bool names_code = finding->kind < FINDING_SHARED_CORE;
        json_array_append_new(
            findings,
            json_pack("{so ss sf si si si}", "text", text(page_capture(tell_finding, &telling)),
                      "gain", words_gain(telling.overview, finding), "seconds", finding->seconds,
                      "path", names_code ? (int)finding->subject.path : 0, "source",
                      names_code ? (int)finding->subject.source : 0, "waitingPath",
                      finding->kind == FINDING_SERIAL ? 0 : (int)finding->waiting_path));
    }
    return findings;
}

static json_t *hot_spots_json(const struct call_tree *tree, const struct overview *overview)
{
    json_t *spots = json_array();
    for (size_t i = 0; i < overview->hot_spots.count && i < MOST_HOT_SPOTS; i++) {
        const struct hot_spot *spot = &overview->hot_spots.at[i];
        json_array_append_new(spots,
                              json_pack("{si so sf sf}", "path", (int)spot->subject.path, "where",
                                        text(words_whereabouts(tree, spot->subject)), "seconds",
                                        spot->seconds, "critical", spot->critical_seconds));
    }
    return spots;
}

json_t *verdict_json(const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    const struct efficiency *efficiency = &profile->efficiency;
    struct overview overview = overview_of(profile);
    struct telling telling = {profile, &overview, NULL};
    json_t *uses = json_array(), *notes = json_array(), *troubles = json_array();
    for (int use = 0; use < USE_COUNT; use++)
        json_array_append_new(uses, json_pack("[sf]", use_names[use], overview.uses[use]));
    EACH (note, overview.notes)
        json_array_append_new(notes, text(*note));
    EACH (trouble, overview.troubles)
        json_array_append_new(troubles, text(words_trouble(trace, trouble)));
    json_t *factors = efficiency->threads
                          ? json_pack("[ffff]", efficiency->parallel, efficiency->load_balance,
                                      efficiency->serialisation, efficiency->transfer)
                          : json_null();
    const char *weakest = strchr(words_efficiency(profile, &overview), '\n');
    return json_pack(
        "{so so so sf sf sf so so so so so so so so}", "headline",
        text(page_capture(tell_headline, &telling)), "efficiency", factors, "weakest",
        text(weakest ? weakest + 1 : ""), "seconds", overview.seconds, "total", overview.total,
        "critical", overview.critical_seconds, "uses", uses, "findings", findings_json(telling),
        "noFinding", text(page_capture(tell_why_no_finding, &telling)), "hotSpots",
        hot_spots_json(&trace->tree, &overview), "troubles", troubles, "notes", notes, "hang",
        text(page_capture(tell_hang, &telling)), "files", text(page_capture(tell_files, &telling)));
}

json_t *comparison_json(const struct page_comparison *comparison)
{
    json_t *changes = json_array(), *notes = json_array();
    EACH (at, comparison->changes)
        json_array_append_new(
            changes, json_pack("{si ss so so so ss so so sf}", "path", (int)at->path, "table",
                               at->table, "what", text(at->what), "where", text(at->where),
                               "change", text(at->change), "percent", at->percent, "before",
                               text(at->before), "after", text(at->after), "size", at->size));
    EACH (note, comparison->notes)
        json_array_append_new(notes, text(*note));
    const char *const *columns = comparison->columns;
    return json_pack("{s[oo] so s[sss] so so}", "runs", text(comparison->runs[0]),
                     text(comparison->runs[1]), "verdict", text(comparison->verdict), "columns",
                     columns[0], columns[1], columns[2], "changes", changes, "notes", notes);
}
