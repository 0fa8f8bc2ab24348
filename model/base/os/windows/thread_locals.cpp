// MinGW frees a thread's `thread_local` objects before it runs their destructors (GCC bug 83562). Both happen in the
// destructors of pthread keys, which run in the order of their making. So this keeps the list under the first key.

#include <pthread.h>

namespace {

struct Cleanup {
    void (*destroy)(void*);
    void* object;
    Cleanup* earlier;
};

pthread_key_t cleanups;

void runCleanups(void* latest) {
    for (auto* cleanup = static_cast<Cleanup*>(latest); cleanup != nullptr;) {
        const Cleanup due = *cleanup;
        delete cleanup;
        due.destroy(due.object);
        cleanup = due.earlier;
    }
}

[[gnu::constructor(101)]] void makeKey() {
    pthread_key_create(&cleanups, runCleanups);
}

}  // namespace

/// The linker sends the compiler's calls of `__cxa_thread_atexit` here.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __wrap___cxa_thread_atexit(void (*destroy)(void*), void* object, void* /*module*/) {
    return pthread_setspecific(cleanups,
                               new Cleanup{destroy, object, static_cast<Cleanup*>(pthread_getspecific(cleanups))});
}
