/*
 * The extension module that libtarn is linked into. Python calls the library through ctypes; only
 * Arrow's capsules are made here, since their destructors run where Python code must not.
 */
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <stdlib.h>

#include <tarn/arrow.h>

#define STREAM_NAME "arrow_array_stream"
#define SCHEMA_NAME "arrow_schema"

static void destroy_stream(PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_NAME);

    if (stream && stream->release) {
        /* Releasing waits for the scan's threads, and one may be in a Python callback. */
        PyThreadState *state = PyEval_SaveThread();

        stream->release(stream);
        PyEval_RestoreThread(state);
    }
    free(stream);
}

static void destroy_schema(PyObject *capsule)
{
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, SCHEMA_NAME);

    if (schema && schema->release)
        schema->release(schema);
    free(schema);
}

static PyObject *new_capsule(size_t size, const char *name, PyCapsule_Destructor destroy)
{
    void *zeroed = calloc(1, size);
    PyObject *capsule = zeroed ? PyCapsule_New(zeroed, name, destroy) : PyErr_NoMemory();

    if (!capsule)
        free(zeroed);
    return capsule;
}

static PyObject *new_stream(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    return new_capsule(sizeof(struct ArrowArrayStream), STREAM_NAME, destroy_stream);
}

static PyObject *new_schema(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    return new_capsule(sizeof(struct ArrowSchema), SCHEMA_NAME, destroy_schema);
}

static PyObject *address(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    const char *name;
    void *pointer;

    (void)module;
    if (!PyArg_ParseTuple(arguments, "Os", &capsule, &name))
        return NULL;
    pointer = PyCapsule_GetPointer(capsule, name);
    return pointer ? PyLong_FromVoidPtr(pointer) : NULL;
}

PyMODINIT_FUNC PyInit__libtarn(void);

PyMODINIT_FUNC PyInit__libtarn(void)
{
    static PyMethodDef methods[] = {
        {"new_stream", new_stream, METH_NOARGS, "A capsule with an ArrowArrayStream to fill."},
        {"new_schema", new_schema, METH_NOARGS, "A capsule with an ArrowSchema to fill."},
        {"address", address, METH_VARARGS, "The pointer in a capsule that has this name."},
        {0},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "tarn._libtarn",
                                 .m_methods = methods};

    return PyModuleDef_Init(&module);
}
