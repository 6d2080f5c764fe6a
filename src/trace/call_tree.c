#include "trace/call_tree.h"

void call_tree_start(struct call_tree *tree)
{
    *tree = (struct call_tree){0};
    strings_intern(&tree->strings, "");
    map_intern(&tree->children, NONE, NONE);
    map_intern(&tree->plain_children, NONE, NONE);
    PUSH(tree->paths, (struct path){0});
    PUSH(tree->plain_paths, (struct plain_path){0});
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, struct frame frame)
{
    struct key key = frame_key(frame);
    uint32_t frame_id = map_intern(&tree->frames, key.a, key.b);
    uint32_t path = map_intern(&tree->children, parent, frame_id);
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
        PUSH(tree->paths, (struct path){parent, plain, frame, role});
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
    return path == PATH_ROOT ? path : call_tree_child(tree, whole.parent, whole.frame);
}

uint32_t call_tree_find(const struct call_tree *tree, uint32_t parent, struct frame frame)
{
    struct key key = frame_key(frame);
    uint32_t frame_id = map_find(&tree->frames, key.a, key.b);
    return frame_id == NONE ? NONE : map_find(&tree->children, parent, frame_id);
}

uint32_t call_tree_find_whole(const struct call_tree *tree, uint32_t path)
{
    struct path whole = tree->paths.at[path];
    if (whole.frame.line == 0)
        return path;
    whole.frame.line = 0;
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
    size_t path_count = unpack(&in);
    uint32_t *paths = NEW(uint32_t, path_count);
    for (size_t i = 1; i < path_count; i++) {
        uint32_t parent = paths[unpack(&in)];
        struct frame f;
        unpack_bytes(&in, &f, sizeof f);
        f = (struct frame){strings[f.name], strings[f.file], strings[f.module], f.line, f.kind};
        paths[i] = call_tree_child(tree, parent, f);
    }
    heap_free(strings);
    return paths;
}
