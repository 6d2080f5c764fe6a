#include "trace/call_tree.h"

static void add_path(struct call_tree *tree, struct path path)
{
    PUSH(tree->paths, path);
    PUSH(tree->parents, path.parent);
    PUSH(tree->roles, path.role);
}

void call_tree_start(struct call_tree *tree)
{
    *tree = (struct call_tree){0};
    strings_intern(&tree->strings, "");
    map_intern(&tree->children, NONE, NONE);
    map_intern(&tree->plain_children, NONE, NONE);
    call_tree_loop(tree, (struct loop){0});
    add_path(tree, (struct path){0});
    PUSH(tree->plain_paths, (struct plain_path){0});
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, struct frame frame)
{
    struct key key = frame_key(frame);
    uint32_t frame_id = map_intern(&tree->frames, key.a, key.b);
    uint32_t path = map_intern(&tree->children, parent, pair(frame.loop, frame_id));
    if (path == tree->paths.count) {
        uint32_t plain_parent = tree->paths.at[parent].plain;
        uint32_t plain = map_intern(&tree->plain_children, plain_parent, frame.name);
        if (plain == tree->plain_paths.count)
            PUSH(tree->plain_paths, (struct plain_path){plain_parent, frame.name});
        /* A frame with a module was found on a stack: it is somebody's code, whatever its name. */
        enum role role =
            frame.module == NO_TEXT ? role_of(call_tree_text(tree, frame.name)) : ROLE_NONE;
        if (role == ROLE_CONDITION_WAIT &&
            strcmp(call_tree_text(tree, tree->paths.at[parent].frame.module), NAME_LOCKS) == 0)
            role = ROLE_RUNTIME_LOCK;
        add_path(tree, (struct path){parent, plain, frame, role});
    }
    return path;
}

uint32_t call_tree_named_child(struct call_tree *tree, uint32_t parent, const char *name)
{
    struct frame frame = {.name = strings_intern(&tree->strings, name)};
    return call_tree_child(tree, parent, frame);
}

uint32_t call_tree_whole(struct call_tree *tree, uint32_t path)
{
    struct path whole = tree->paths.at[path];
    whole.frame.line = 0;
    whole.frame.loop = NO_LOOP;
    return path == PATH_ROOT ? path : call_tree_child(tree, whole.parent, whole.frame);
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
    struct key key = frame_key(frame);
    uint32_t frame_id = map_find(&tree->frames, key.a, key.b);
    return frame_id == NONE ? NONE : map_find(&tree->children, parent, pair(frame.loop, frame_id));
}

uint32_t call_tree_find_whole(const struct call_tree *tree, uint32_t path)
{
    struct path whole = tree->paths.at[path];
    if (whole.frame.line == 0 && whole.frame.loop == NO_LOOP)
        return path;
    whole.frame.line = 0;
    whole.frame.loop = NO_LOOP;
    return call_tree_find(tree, whole.parent, whole.frame);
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
