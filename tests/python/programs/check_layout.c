/* Compiled against one Python's headers. Prints each number in which the agent's layout differs. */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "agents/python/layouts.c" // NOLINT(bugprone-suspicious-include): one run of the compiler

static int faults;

static void compare(const char *what, size_t ours, size_t real)
{
    if (ours != real)
        printf("%s is %zu, not %zu\n", what, real, ours);
    faults += ours != real;
}

#define SAME(ours, real) compare(#ours, ours, real)
#define FIELD(ours, type, member) compare(#ours, layout->ours, offsetof(type, member))
#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

static void check_objects(const struct python_layout *layout)
{
    SAME(PYTHON_OBJECT_TYPE, offsetof(PyObject, ob_type));
    SAME(PYTHON_OBJECT_LENGTH, offsetof(PyVarObject, ob_size));
    SAME(PYTHON_OBJECT_LENGTH, offsetof(PyASCIIObject, length));
    SAME(PYTHON_TYPE_NAME, offsetof(PyTypeObject, tp_name));
    SAME(PYTHON_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    SAME(PYTHON_INSTRUCTION_BYTES, sizeof(_Py_CODEUNIT));
    SAME(layout->string.ascii_data, sizeof(PyASCIIObject));
    SAME(layout->string.compact_data, sizeof(PyCompactUnicodeObject));
    FIELD(string.compact_data, PyUnicodeObject, data);

    PyASCIIObject kind = {.state.kind = 1}, compact = {.state.compact = 1};
    PyASCIIObject ascii = {.state.ascii = 1};
    SAME(1 << PYTHON_STRING_KIND_SHIFT, ((uint8_t *)&kind)[PYTHON_STRING_STATE]);
    SAME(PYTHON_STRING_COMPACT, ((uint8_t *)&compact)[PYTHON_STRING_STATE]);
    SAME(PYTHON_STRING_ASCII, ((uint8_t *)&ascii)[PYTHON_STRING_STATE]);
}

static void check_code(const struct python_layout *layout)
{
    FIELD(code.file, PyCodeObject, co_filename);
    FIELD(code.first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 10
    FIELD(code.line_table, PyCodeObject, co_linetable);
#else
    FIELD(code.line_table, PyCodeObject, co_lnotab);
#endif
#if PY_MINOR_VERSION >= 11
    FIELD(code.name, PyCodeObject, co_qualname);
    FIELD(code.first_traceable, PyCodeObject, _co_firsttraceable);
    FIELD(code.size, PyCodeObject, co_code_adaptive);
#else
    FIELD(code.name, PyCodeObject, co_name);
    SAME(layout->code.size, layout->code.line_table + sizeof(PyObject *));
#endif
}

#if PY_MINOR_VERSION <= 10
static void check_frames(const struct python_layout *layout)
{
    FIELD(thread.innermost, PyThreadState, frame);
    FIELD(frame.code, PyFrameObject, f_code);
    FIELD(frame.previous, PyFrameObject, f_back);
    FIELD(frame.instruction, PyFrameObject, f_lasti);
    SAME(layout->frame.size, END_OF(PyFrameObject, f_lasti));
#if PY_MINOR_VERSION == 9
    FIELD(frame.saved_stack, PyFrameObject, f_stacktop);
#elif PY_MINOR_VERSION == 10
    FIELD(frame.saved_stack, PyFrameObject, f_stackdepth);
#endif
}
#else
static void check_frames(const struct python_layout *layout)
{
    FIELD(frame.previous, _PyInterpreterFrame, previous);
    FIELD(frame.owner, _PyInterpreterFrame, owner);
    SAME(layout->frame.size, END_OF(_PyInterpreterFrame, owner));
    SAME(PYTHON_OWNER_THREAD, FRAME_OWNED_BY_THREAD);
    SAME(PYTHON_OWNER_GENERATOR, FRAME_OWNED_BY_GENERATOR);
    FIELD(thread.owner, PyThreadState, thread_id);
    FIELD(thread.stack_top, PyThreadState, datastack_top);
    FIELD(thread.stack_limit, PyThreadState, datastack_limit);
#if PY_MINOR_VERSION <= 12
    FIELD(thread.innermost, PyThreadState, cframe);
    FIELD(thread.root_c_frame, PyThreadState, root_cframe);
    FIELD(c_frame.innermost, _PyCFrame, current_frame);
    FIELD(c_frame.previous, _PyCFrame, previous);
    FIELD(frame.code, _PyInterpreterFrame, f_code);
    FIELD(frame.instruction, _PyInterpreterFrame, prev_instr);
#else
    FIELD(thread.innermost, PyThreadState, current_frame);
    FIELD(frame.code, _PyInterpreterFrame, f_executable);
    FIELD(frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14
    SAME(PYTHON_OWNER_ENTRY, FRAME_OWNED_BY_INTERPRETER);
    SAME(layout->frame.code_tag_mask, Py_TAG_BITS);
#elif PY_MINOR_VERSION >= 12
    SAME(PYTHON_OWNER_ENTRY, FRAME_OWNED_BY_CSTACK);
#endif
}
#endif

int main(void)
{
    const struct python_layout *layout = &python_layouts[PY_MINOR_VERSION - 8];
    SAME(layout->minor, PY_MINOR_VERSION);
    check_objects(layout);
    check_code(layout);
    check_frames(layout);
    return faults != 0;
}
