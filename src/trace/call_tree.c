#include "trace/call_tree.h"

/* The children themselves are the keys. */
struct child_slot {
    uint32_t hash, child; /* PATH_ROOT if it is free */
};

static struct child_index index_of_size(size_t size)
{
    return (struct child_index){NEW(struct child_slot, size), 0, size - 1};
}

static void index_put(struct child_index *index, struct child_slot slot)
{
    size_t at = slot.hash;
    while (index->slots[at & index->mask].child)
        at++;
    index->slots[at & index->mask] = slot;
    index->count++;
}

static void adopt(struct child_index *index, uint32_t *first_child, struct child_slot slot)
{
    if (!*first_child) {
        *first_child = slot.child;
        return;
    }
    if (4 * index->count >= 3 * index->mask) {
        struct child_index wider = index_of_size(2 * (index->mask + 1));
        for (size_t at = 0; at <= index->mask; at++)
            if (index->slots[at].child)
                index_put(&wider, index->slots[at]);
        heap_free(index->slots);
        *index = wider;
    }
    index_put(index, slot);
}

static inline void index_prefetch(const struct child_index *index, uint32_t hash)
{
    __builtin_prefetch(&index->slots[hash & index->mask]);
}

/* The next child with this hash, or PATH_ROOT. `*at` starts as the hash. */
static uint32_t index_next(const struct child_index *index, uint32_t hash, uint32_t *at)
{
    for (;;) {
        struct child_slot slot = index->slots[(*at)++ & index->mask];
        if (!slot.child || slot.hash == hash)
            return slot.child;
    }
}

static uint32_t hash_of(uint32_t parent, struct frame frame)
{
    struct key key = frame_key(frame);
    return map_hash(pair(parent, map_hash(key.a, key.b)), frame.loop);
}

static void add_path(struct call_tree *tree, struct path path)
{
    PUSH(tree->paths, path);
    PUSH(tree->parents, path.parent);
    PUSH(tree->roles, path.role);
}

void call_tree_start(struct call_tree *tree)
{
    *tree = (struct call_tree){.children = index_of_size(16), .plain_children = index_of_size(16)};
    strings_intern(&tree->strings, "");
    call_tree_loop(tree, (struct loop){0});
    add_path(tree, (struct path){0});
    PUSH(tree->plain_paths, (struct plain_path){0});
}

static uint32_t plain_child(struct call_tree *tree, uint32_t parent, uint32_t name)
{
    struct plain_path *plains = tree->plain_paths.at;
    uint32_t first = plains[parent].first_child;
    if (first && plains[first].name == name)
        return first;
    uint32_t *inner = first ? &plains[parent].second_child : &plains[parent].first_child;
    uint32_t hash = map_hash(parent, name), at = hash;
    for (uint32_t child = *inner; child; child = index_next(&tree->plain_children, hash, &at))
        if (plains[child].parent == parent && plains[child].name == name)
            return child;
    adopt(&tree->plain_children, inner, (struct child_slot){hash, tree->plain_paths.count});
    PUSH(tree->plain_paths, (struct plain_path){parent, .name = name});
    return tree->plain_paths.count - 1;
}

/* A frame with a module was found on a stack: it is somebody's code, whatever its name. */
static enum role role_under(struct call_tree *tree, uint32_t parent, struct frame frame)
{
    if (frame.module != NO_TEXT)
        return ROLE_NONE;
    size_t known = tree->name_roles.values.count;
    enum role *role = ENTRY(tree->name_roles, frame.name, 0);
    if (tree->name_roles.values.count > known)
        *role = role_of(call_tree_text(tree, frame.name));
    if (*role == ROLE_CONDITION_WAIT &&
        strcmp(call_tree_text(tree, tree->paths.at[parent].frame.module), NAME_LOCKS) == 0)
        return ROLE_RUNTIME_LOCK;
    return *role;
}

static struct frame whole_frame(struct frame frame)
{
    frame.line = 0;
    frame.loop = NO_LOOP;
    return frame;
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, struct frame frame)
{
    /* In a large tree each look at an index is a wait for memory, and these can pass together. The
     * function as a whole is often asked for next. */
    const struct path *above = &tree->paths.at[parent];
    if (above->first_child) {
        index_prefetch(&tree->plain_children, map_hash(above->plain, frame.name));
        index_prefetch(&tree->children, hash_of(parent, whole_frame(frame)));
    }
    uint32_t path = call_tree_find(tree, parent, frame);
    if (path != NONE)
        return path;
    path = tree->paths.count;
    adopt(&tree->children, &tree->paths.at[parent].first_child,
          (struct child_slot){hash_of(parent, frame), path});
    add_path(tree,
             (struct path){parent, plain_child(tree, tree->paths.at[parent].plain, frame.name),
                           frame, .role = role_under(tree, parent, frame)});
    return path;
}

uint32_t call_tree_append(struct call_tree *tree, uint32_t parent, struct frame frame)
{
    PUSH(tree->plain_paths, (struct plain_path){tree->paths.at[parent].plain, .name = frame.name});
    add_path(tree, (struct path){parent, tree->plain_paths.count - 1, frame,
                                 .role = role_under(tree, parent, frame)});
    return tree->paths.count - 1;
}

uint32_t call_tree_named_child(struct call_tree *tree, uint32_t parent, const char *name)
{
    struct frame frame = {.name = strings_intern(&tree->strings, name)};
    return call_tree_child(tree, parent, frame);
}

/* PATH_ROOT if it has to be looked for. */
static uint32_t known_whole(const struct call_tree *tree, uint32_t path)
{
    const struct path *own = &tree->paths.at[path];
    return own->frame.line == 0 && own->frame.loop == NO_LOOP ? path : own->whole;
}

uint32_t call_tree_whole(struct call_tree *tree, uint32_t path)
{
    uint32_t whole = known_whole(tree, path);
    if (whole || path == PATH_ROOT)
        return whole;
    whole = call_tree_child(tree, tree->parents.at[path], whole_frame(tree->paths.at[path].frame));
    return tree->paths.at[path].whole = whole;
}

uint32_t call_tree_loop(struct call_tree *tree, struct loop loop)
{
    uint32_t id = map_intern(&tree->loop_ids, pair(loop.parent, loop.line),
                             loop.line ? loop.file : loop.address);
    if (id == tree->loops.count)
        PUSH(tree->loops, loop);
    return id;
}

uint32_t call_tree_move_loops(struct call_tree *tree, uint32_t loop, uint32_t except, uint32_t base)
{
    id_array moved = {0};
    while (loop != except) {
        if (loop > except)
            PUSH(moved, loop);
        uint32_t *inner = loop > except ? &loop : &except;
        *inner = tree->loops.at[*inner].parent;
    }
    while (moved.count) {
        struct loop copy = tree->loops.at[moved.at[--moved.count]];
        copy.parent = base;
        base = call_tree_loop(tree, copy);
    }
    RELEASE(moved);
    return base;
}

uint32_t call_tree_find(const struct call_tree *tree, uint32_t parent, struct frame frame)
{
    const struct path *paths = tree->paths.at;
    if (!paths[parent].first_child)
        return NONE;
    uint32_t hash = hash_of(parent, frame), at = hash;
    index_prefetch(&tree->children, hash);
    for (uint32_t child = paths[parent].first_child; child;
         child = index_next(&tree->children, hash, &at))
        if (paths[child].parent == parent && memcmp(&paths[child].frame, &frame, sizeof frame) == 0)
            return child;
    return NONE;
}

uint32_t call_tree_find_whole(const struct call_tree *tree, uint32_t path)
{
    uint32_t whole = known_whole(tree, path);
    if (whole || path == PATH_ROOT)
        return whole;
    return call_tree_find(tree, tree->parents.at[path], whole_frame(tree->paths.at[path].frame));
}

uint32_t call_tree_outermost(const struct call_tree *tree, uint32_t path)
{
    while (tree->parents.at[path] != PATH_ROOT)
        path = tree->parents.at[path];
    return path;
}

uint32_t call_tree_thread_function(const struct call_tree *tree, uint32_t path)
{
    static const char *const starts[] = {"_dl_", "_GLOBAL__", "__libc_", "__nptl_", "__call_tls_"};
    path = call_tree_outermost(tree, path);
    const char *name = call_tree_name(tree, path);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return PATH_ROOT;
    return strcmp(name, "exit") == 0 ? PATH_ROOT : path;
}

uint32_t call_tree_shared(const struct call_tree *tree, uint32_t a, uint32_t b)
{
    const struct path *paths = tree->paths.at;
    while (paths[a].plain != paths[b].plain) {
        if (paths[a].plain > paths[b].plain)
            a = paths[a].parent;
        else
            b = paths[b].parent;
    }
    return a;
}

uint32_t call_tree_unreturned(const struct call_tree *tree, uint32_t a, uint32_t b)
{
    const uint32_t *parents = tree->parents.at;
    a = call_tree_shared(tree, a, b);
    for (b = call_tree_shared(tree, b, a); parents[a] != parents[b]; b = parents[b])
        a = parents[a];
    return a;
}

void call_tree_pack(const struct call_tree *tree, packet *out)
{
    pack(out, tree->strings.texts.count);
    EACH (text, tree->strings.texts)
        pack_text(out, *text);
    pack(out, tree->loops.count);
    for (size_t i = 1; i < tree->loops.count; i++) {
        struct loop loop = tree->loops.at[i];
        pack(out, loop.parent);
        pack(out, loop.file);
        pack(out, loop.line);
        pack(out, loop.address);
    }
    pack(out, tree->paths.count);
    for (size_t i = 1; i < tree->paths.count; i++) {
        pack(out, tree->paths.at[i].parent);
        pack_bytes(out, &tree->paths.at[i].frame, sizeof(struct frame));
    }
}

uint32_t *call_tree_merge(struct call_tree *tree, struct unpacker in)
{
    size_t string_count = unpack(&in);
    uint32_t *strings = NEW(uint32_t, string_count);
    for (size_t i = 0; i < string_count; i++)
        strings[i] = strings_intern(&tree->strings, unpack_text(&in));
    size_t loop_count = unpack(&in);
    uint32_t *loops = NEW(uint32_t, loop_count);
    for (size_t i = 1; i < loop_count; i++) {
        struct loop loop = {.parent = loops[unpack(&in)]};
        loop.file = strings[unpack(&in)];
        loop.line = unpack(&in);
        loop.address = unpack(&in);
        loops[i] = call_tree_loop(tree, loop);
    }
    size_t path_count = unpack(&in);
    uint32_t *paths = NEW(uint32_t, path_count);
    for (size_t i = 1; i < path_count; i++) {
        uint32_t parent = paths[unpack(&in)];
        struct frame f;
        unpack_bytes(&in, &f, sizeof f);
        f = (struct frame){strings[f.name], strings[f.file], strings[f.module],
                           f.line,          f.kind,          loops[f.loop]};
        paths[i] = call_tree_child(tree, parent, f);
    }
    heap_free(strings);
    heap_free(loops);
    return paths;
}
