/*
 * The Python line behind a call through mpi4py, whose native call path is the same for all lines.
 *
 * It uses CPython's public functions, found in the running process, so no version's structures
 * are assumed. They need the interpreter's lock, which mpi4py has just released.
 */
#include "recorder/arena.h"
#include "recorder/graph.h"

#include <dlfcn.h>
#include <string.h>

static struct {
    int (*Py_IsInitialized)(void);
    void *(*PyGILState_GetThisThreadState)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int);
    void *(*PyEval_GetFrame)(void);
    void *(*PyFrame_GetCode)(void *);
    int (*PyFrame_GetLineNumber)(void *);
    void *(*PyObject_GetAttrString)(void *, const char *);
    const char *(*PyUnicode_AsUTF8)(void *);
    void *(*PyErr_Occurred)(void);
    void (*PyErr_Clear)(void);
    void (*Py_DecRef)(void *);
} python;

#define FIND(name) (python.name = (typeof(python.name))dlsym(RTLD_DEFAULT, #name))

static bool claims(const char *module_path)
{
    return strstr(module_path, "/mpi4py/") && FIND(Py_IsInitialized) &&
           FIND(PyGILState_GetThisThreadState) && FIND(PyGILState_Ensure) &&
           FIND(PyGILState_Release) && FIND(PyEval_GetFrame) && FIND(PyFrame_GetCode) &&
           FIND(PyFrame_GetLineNumber) && FIND(PyObject_GetAttrString) && FIND(PyUnicode_AsUTF8) &&
           FIND(PyErr_Occurred) && FIND(PyErr_Clear) && FIND(Py_DecRef);
}

static const char *text_attribute(void *object, const char *name)
{
    void *value = python.PyObject_GetAttrString(object, name);
    const char *text = value ? python.PyUnicode_AsUTF8(value) : NULL;
    if (!text)
        python.PyErr_Clear();
    const char *copy = text ? arena_copy_text(text) : "";
    python.Py_DecRef(value);
    return copy;
}

static struct script_line locate(bool describe)
{
    struct script_line found = {0};
    if (!python.Py_IsInitialized() || !python.PyGILState_GetThisThreadState())
        return found;
    int lock = python.PyGILState_Ensure();
    void *frame = python.PyErr_Occurred() ? NULL : python.PyEval_GetFrame();
    if (frame) {
        void *code = python.PyFrame_GetCode(frame);
        int line = python.PyFrame_GetLineNumber(frame);
        found.line = line > 0 ? (uint64_t)line : 0;
        found.key = map_key((uintptr_t)code, found.line) | 1;
        if (describe) {
            /* The reference is kept, so that no other code can get this address. */
            found.function = text_attribute(code, "co_name");
            found.file = text_attribute(code, "co_filename");
        } else {
            python.Py_DecRef(code);
        }
    }
    python.PyGILState_Release(lock);
    return found;
}

__attribute__((constructor)) static void install(void)
{
    script_tap = (struct script_tap){claims, locate};
}
