/* Cube 4: a tar archive of anchor.xml, which has the three trees, and an index and a table of
 * values for each metric. Values exclude a call path's children and include a metric's. */
#include "report/export/export.h"
#include "report/view.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

enum { TAR_BLOCK = 512, SPARSE_INDEX = 1 };

struct cube {
    const struct profile *profile;
    FILE *out;
    struct view view;
    uint32_t *places;     /* by node: its id, plus 1 if the root is left out */
    bool has_root;        /* some readers take only one outermost frame */
    uint32_t *metric_ids; /* by metric: its id plus 1, or 0 if it is left out */
    uint32_t metric_count;
    struct strings metric_names;
    struct map locations; /* by process and thread */
    packet xml;
};

static void start_member(FILE *out, const char *name, uint64_t size)
{
    enum { MODE = 100, SIZE = 124, TIME = 136, CHECKSUM = 148, TYPE = 156, MAGIC = 257 };
    if (size >> 33)
        fail("a metric's table would pass the 8 GB that Cube's format allows; leave out --lines");
    char header[TAR_BLOCK] = {0};
    snprintf(header, MODE, "%s", name);
    memcpy(header + MODE,
           "0000644\0"
           "0000000\0"
           "0000000",
           SIZE - MODE);
    snprintf(header + SIZE, TIME - SIZE, "%011llo", (unsigned long long)size);
    snprintf(header + TIME, CHECKSUM - TIME, "%011o", (uint32_t)time(NULL));
    memset(header + CHECKSUM, ' ', TYPE - CHECKSUM);
    header[TYPE] = '0';
    memcpy(header + MAGIC,
           "ustar\0"
           "00",
           9);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += (unsigned char)header[i];
    snprintf(header + CHECKSUM, TYPE - CHECKSUM, "%06o", sum % (1 << 18));
    fwrite(header, 1, sizeof header, out);
}

static void pad(FILE *out, size_t count)
{
    static const char zeros[2 * TAR_BLOCK];
    fwrite(zeros, 1, count, out);
}

static void write_member(FILE *out, const char *name, const packet *bytes)
{
    start_member(out, name, bytes->count);
    fwrite(bytes->at, 1, bytes->count, out);
    pad(out, -bytes->count % TAR_BLOCK);
}

/* For markup and numbers alone. */
__attribute__((format(printf, 2, 3))) static void add(struct cube *cube, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pack_bytes(&cube->xml, line, strlen(line));
}

static void add_text(struct cube *cube, const char *text)
{
    static const char special[] = "&<>\"", *const entities[] = {"amp", "lt", "gt", "quot"};
    char *clean = export_text(text);
    for (const char *at = clean; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            add(cube, "&%s;", entities[found - special]);
        else
            PUSH(cube->xml, *at);
    }
    heap_free(clean);
}

static void add_element(struct cube *cube, const char *tag, const char *text)
{
    add(cube, "<%s>", tag);
    add_text(cube, text);
    add(cube, "</%s>\n", tag);
}

/* Cube takes a metric's children off it, so they may not overlap. The parts of a wait that are told
 * by its cause or effect cut across the others, and stand apart. */
static enum metric parent_of(enum metric metric)
{
    enum metric parent = metric < METRIC_COUNT ? metrics[metric].parent : METRIC_NONE;
    return metric_needs_causes(metric) == metric_needs_causes(parent) ? parent : METRIC_NONE;
}

/* Cube's formulas use it as an identifier. */
static const char *unique_name(struct cube *cube, const char *name)
{
    char *word = heap_printf("%s", name);
    for (char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '_';
    while (strings_find(&cube->metric_names, word) != NONE)
        word = heap_printf("%s_", word);
    strings_intern(&cube->metric_names, word);
    return word;
}

static void add_metrics(struct cube *cube, const bool *is_used, enum metric parent)
{
    const struct trace *trace = cube->profile->trace;
    for (size_t metric = 0; metric < metrics_end(trace); metric++) {
        if (!is_used[metric] || parent_of(metric) != parent)
            continue;
        struct metric_facts facts = metric_of_trace(trace, metric);
        add(cube, "<metric id=\"%u\" type=\"EXCLUSIVE\">\n", cube->metric_count);
        cube->metric_ids[metric] = ++cube->metric_count;
        add_element(cube, "disp_name", facts.name);
        add_element(cube, "uniq_name", unique_name(cube, facts.name));
        add_element(cube, "dtype", "DOUBLE");
        add_element(cube, "uom", export_unit(trace, metric, "sec", "occ"));
        add_element(cube, "url", "");
        add_element(cube, "descr", facts.meaning);
        add_metrics(cube, is_used, metric);
        add(cube, "</metric>\n");
    }
}

static void add_metric_tree(struct cube *cube, row_array rows)
{
    bool *is_used = NEW(bool, metrics_end(cube->profile->trace));
    is_used[METRIC_TIME] = true;
    EACH (row, rows)
        is_used[row->metric] = true;
    for (int metric = METRIC_COUNT; metric-- > 0;)
        if (is_used[metric] && parent_of(metric) != METRIC_NONE)
            is_used[parent_of(metric)] = true;
    add(cube, "<metrics>\n");
    add_metrics(cube, is_used, METRIC_NONE);
    add(cube, "</metrics>\n");
}

/* A region spans the lines that the run has seen of it. */
struct extent {
    uint32_t file, first, last;
    enum role role;
};

static void add_regions(struct cube *cube)
{
    const struct call_tree *tree = cube->view.tree;
    struct extent *extents = NEW(struct extent, cube->view.labels.count);
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        if (!cube->view.node_of[id])
            continue;
        struct frame frame = tree->paths.at[id].frame;
        struct extent *extent = &extents[view_label(&cube->view, id)];
        if (!extent->first)
            *extent = (struct extent){frame.file, frame.line, frame.line, tree->paths.at[id].role};
        if (frame.line && frame.file == extent->file) {
            extent->first = smaller(extent->first, frame.line);
            extent->last = larger(extent->last, frame.line);
        }
    }
    for (size_t id = 0; id < cube->view.labels.count; id++) {
        struct extent extent = extents[id];
        add(cube, "<region id=\"%zu\" mod=\"", id);
        add_text(cube, call_tree_text(tree, extent.file));
        add(cube, "\" begin=\"%d\" end=\"%d\">\n", extent.first ? (int)extent.first : -1,
            extent.first ? (int)extent.last : -1);
        add_element(cube, "name", cube->view.labels.at[id].text);
        add_element(cube, "mangled_name", cube->view.labels.at[id].text);
        add_element(cube, "paradigm",
                    role_is_mpi(extent.role)      ? "mpi"
                    : role_is_openmp(extent.role) ? "openmp"
                                                  : "user");
        add(cube, "<role>function</role>\n<url></url>\n<descr></descr>\n</region>\n");
    }
}

static void add_call_tree(struct cube *cube)
{
    const struct view_node *nodes = cube->view.nodes.values.at;
    size_t count = cube->view.nodes.values.count;
    uint32_t *order = NEW(uint32_t, count + 1), open = 0;
    for (size_t node = 0; node < count; node++)
        order[cube->places[node]] = node;
    if (cube->has_root)
        add(cube, "<cnode id=\"0\" calleeId=\"%zu\">\n", cube->view.labels.count - 1);
    for (size_t place = 1; place <= count; place++) {
        for (; open != nodes[order[place]].parent; open = nodes[open].parent)
            add(cube, "</cnode>\n");
        open = order[place];
        if (open)
            add(cube, "<cnode id=\"%zu\" calleeId=\"%u\">\n", place - !cube->has_root,
                nodes[open].label);
    }
    if (cube->has_root)
        add(cube, "</cnode>\n");
}

static int by_host(const void *left, const void *right, void *hosts)
{
    const struct profile_location *a = left, *b = right;
    const uint32_t *host_of = hosts;
    return host_of[a->process] != host_of[b->process]
               ? COMPARE(host_of[a->process], host_of[b->process])
               : COMPARE(pair(a->process, a->thread), pair(b->process, b->thread));
}

static void add_location(struct cube *cube, const struct profile_location *location)
{
    add(cube, "<location Id=\"%u\">\n<name>thread %u</name>\n<rank>%u</rank>\n",
        map_insert(&cube->locations, location->process, location->thread), location->thread,
        location->thread);
    add_element(cube, "type",
                location->kind == LOCATION_DEVICE   ? "gpu"
                : location->kind == LOCATION_METRIC ? "metric"
                                                    : "thread");
    add(cube, "</location>\n");
}

static void add_system_tree(struct cube *cube)
{
    const struct trace *trace = cube->profile->trace;
    size_t count = cube->profile->locations.count;
    struct profile_location *locations = NEW(struct profile_location, count);
    uint32_t *host_of = NEW(uint32_t, trace->processes.count), groups = 0;
    struct strings hosts = {0};
    for (size_t i = 0; i < count; i++) {
        locations[i] = cube->profile->locations.at[i];
        const struct process *process = &trace->processes.at[locations[i].process];
        host_of[process->id] = strings_intern(&hosts, process->host);
    }
    qsort_r(locations, count, sizeof *locations, by_host, host_of);
    add(cube,
        "<system>\n<systemtreenode Id=\"0\">\n<name>machine</name>\n<class>machine</class>\n");
    for (size_t i = 0; i < count;) {
        uint32_t host = host_of[locations[i].process];
        add(cube, "<systemtreenode Id=\"%u\">\n", host + 1);
        add_element(cube, "name", *hosts.texts.at[host] ? hosts.texts.at[host] : "host");
        add_element(cube, "class", "node");
        while (i < count && host_of[locations[i].process] == host) {
            uint32_t process = locations[i].process;
            add(cube, "<locationgroup Id=\"%u\">\n", groups++);
            add_element(cube, "name", export_process_name(trace, process));
            add(cube, "<rank>%u</rank>\n<type>process</type>\n", process);
            for (; i < count && locations[i].process == process; i++)
                add_location(cube, &locations[i]);
            add(cube, "</locationgroup>\n");
        }
        add(cube, "</systemtreenode>\n");
    }
    add(cube, "</systemtreenode>\n<topologies>\n</topologies>\n</system>\n");
}

/* The rows are of one metric, in the order of their nodes' ids. */
static void write_values(struct cube *cube, const struct row *rows, size_t count)
{
    static const char index_mark[] = "CUBEX.INDEX", data_mark[] = "CUBEX.DATA";
    id_array nodes = {0};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || rows[i].path != rows[i - 1].path)
            PUSH(nodes, cube->places[rows[i].path] - !cube->has_root);
    struct __attribute__((packed)) {
        uint32_t one; /* shows the byte order */
        uint16_t version;
        uint8_t kind;
        uint32_t count;
    } header = {1, 0, SPARSE_INDEX, nodes.count};
    packet index = {0};
    pack_bytes(&index, index_mark, strlen(index_mark));
    pack_bytes(&index, &header, sizeof header);
    pack_bytes(&index, nodes.at, nodes.count * sizeof *nodes.at);
    uint32_t id = cube->metric_ids[rows->metric] - 1;
    write_member(cube->out, heap_printf("%u.index", id), &index);

    size_t width = cube->locations.keys.count;
    uint64_t size = strlen(data_mark) + nodes.count * width * sizeof(double);
    double *values = NEW(double, width);
    start_member(cube->out, heap_printf("%u.data", id), size);
    fputs(data_mark, cube->out);
    for (size_t i = 0; i < count; i++) {
        values[map_find(&cube->locations, rows[i].process, rows[i].thread)] = rows[i].value;
        if (i + 1 < count && rows[i + 1].path == rows[i].path)
            continue;
        fwrite(values, sizeof *values, width, cube->out);
        memset(values, 0, width * sizeof *values);
    }
    pad(cube->out, -size % TAR_BLOCK);
    heap_free(values);
    RELEASE(index);
    RELEASE(nodes);
}

void cube_print(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct cube cube = {profile, out, .metric_ids = NEW(uint32_t, metrics_end(profile->trace))};
    view_start(&cube.view, &profile->trace->tree, VIEW_TOP_DOWN, options->lines);
    cube.view.loops = options->loops;
    row_array rows = view_rows(&cube.view, profile, METRIC_NONE);
    cube.places = view_places(&cube.view);
    size_t outermost = 0;
    EACH (node, cube.view.nodes.values)
        outermost += node != cube.view.nodes.values.at && !node->parent;
    cube.has_root = outermost != 1;
    if (cube.has_root)
        PUSH(cube.view.labels, (struct label){.text = "[all]"});
    add(&cube,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\n<cube version=\"4.4\">\n"
        "<attr key=\"Creator\" value=\"Nacre\"/>\n"
        "<attr key=\"CUBE_CT_AGGR\" value=\"SUM\"/>\n<doc>\n<mirrors>\n</mirrors>\n</doc>\n");
    add_metric_tree(&cube, rows);
    add(&cube, "<program>\n");
    add_regions(&cube);
    add_call_tree(&cube);
    add(&cube, "</program>\n");
    add_system_tree(&cube);
    add(&cube, "</cube>\n");
    write_member(out, "anchor.xml", &cube.xml);
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count && rows.at[end].metric == rows.at[first].metric)
            end++;
        write_values(&cube, &rows.at[first], end - first);
    }
    pad(out, (size_t)2 * TAR_BLOCK);
}
