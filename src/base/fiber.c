#include "base/fiber.h"

#include <errno.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#endif

#include "base/lock.h"

/* Only the pages that a fiber touches use memory. The guard is larger than any stack frame. */
constexpr size_t STACK_BYTES = 2 << 20;
constexpr size_t GUARD_BYTES = 256 << 10;
constexpr unsigned MAX_SPARE_STACKS = 16;

/* One side of a switch, with what the sanitizers must know about it. */
struct context {
    ucontext_t registers;
    const void *stack;
    size_t stack_bytes;
    void *sanitizer_state;
};

struct fiber {
    struct context own, resumer;
    struct thread_pool *pool;
    struct task task;
    enum task_priority priority;
    void (*run)(void *data);
    void *data;
    void (*on_suspended)(struct fiber *fiber, void *data);
    void *suspension_data;
};

static thread_local struct fiber *current_fiber;
static pthread_mutex_t spare_stacks_mutex = PTHREAD_MUTEX_INITIALIZER;
static void *spare_stacks[MAX_SPARE_STACKS];
static unsigned spare_stack_count;

static void *allocate_stack(void)
{
    LOCK_GUARD(&spare_stacks_mutex);
    if (spare_stack_count)
        return spare_stacks[--spare_stack_count];
    void *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return nullptr;
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    return stack;
}

static void free_fiber(struct fiber *fiber, void *)
{
    void *stack = (void *)fiber->own.stack;
#if __has_feature(address_sanitizer)
    __asan_unpoison_memory_region(stack, STACK_BYTES);
#endif
#if __has_feature(thread_sanitizer)
    __tsan_destroy_fiber(fiber->own.sanitizer_state);
#endif
    g_free(fiber);
    LOCK_GUARD(&spare_stacks_mutex);
    if (spare_stack_count < MAX_SPARE_STACKS)
        spare_stacks[spare_stack_count++] = stack;
    else
        munmap(stack, STACK_BYTES);
}

/* Runs in `arrived`, directly after a switch from `left`. */
static void finish_switch(const struct context *arrived, struct context *left)
{
#if __has_feature(address_sanitizer)
    __sanitizer_finish_switch_fiber(arrived->sanitizer_state, &left->stack, &left->stack_bytes);
#endif
}

static void switch_context(struct context *from, struct context *to, bool is_final)
{
#if __has_feature(address_sanitizer)
    __sanitizer_start_switch_fiber(is_final ? nullptr : &from->sanitizer_state, to->stack, to->stack_bytes);
#endif
#if __has_feature(thread_sanitizer)
    from->sanitizer_state = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->sanitizer_state, 0);
#endif
    swapcontext(&from->registers, &to->registers);
    finish_switch(from, to);
}

/* Not inlined, because a compiler may cache the address of a thread-local variable across a switch. */
[[gnu::noinline]] struct fiber *fiber_get_current(void)
{
    __asm__ volatile("");
    return current_fiber;
}

void fiber_suspend(void (*on_suspended)(struct fiber *fiber, void *data), void *data)
{
    struct fiber *fiber = fiber_get_current();
    fiber->on_suspended = on_suspended;
    fiber->suspension_data = data;
    switch_context(&fiber->own, &fiber->resumer, on_suspended == free_fiber);
}

void fiber_resume(struct fiber *fiber)
{
    g_assert(!current_fiber);
    current_fiber = fiber;
    switch_context(&fiber->resumer, &fiber->own, false);
    current_fiber = nullptr;
    if (fiber->on_suspended)
        fiber->on_suspended(fiber, fiber->suspension_data);
}

static void enter_fiber(void)
{
    struct fiber *fiber = fiber_get_current();
    finish_switch(&fiber->own, &fiber->resumer);
    fiber->run(fiber->data);
    fiber_suspend(free_fiber, nullptr);
}

static void run_fiber_task(void *fiber, enum task_priority)
{
    fiber_resume(fiber);
}

static void prepare_context(struct context *context)
{
    getcontext(&context->registers);
    context->registers.uc_stack = (stack_t){.ss_sp = (void *)context->stack, .ss_size = context->stack_bytes};
    makecontext(&context->registers, enter_fiber, 0);
#if __has_feature(thread_sanitizer)
    context->sanitizer_state = __tsan_create_fiber(0);
#endif
}

bool fiber_start(struct thread_pool *pool, enum task_priority priority, void (*run)(void *data), void *data,
                 GError **error)
{
    void *stack = allocate_stack();
    if (!stack)
        return error_set(error, ERROR_UNAVAILABLE, "cannot allocate a stack: %s", g_strerror(errno));
    struct fiber *fiber = g_new(struct fiber, 1);
    *fiber = (struct fiber){.own = {.stack = stack, .stack_bytes = STACK_BYTES},
                            .pool = pool,
                            .task = {run_fiber_task, fiber},
                            .priority = priority,
                            .run = run,
                            .data = data};
    prepare_context(&fiber->own);
    fiber_schedule(fiber);
    return true;
}

enum task_priority fiber_get_priority(const struct fiber *fiber)
{
    return fiber->priority;
}

void fiber_schedule(struct fiber *fiber)
{
    thread_pool_submit(fiber->pool, &fiber->task, fiber->priority);
}

static void reschedule_fiber(struct fiber *fiber, void *)
{
    fiber_schedule(fiber);
}

void fiber_yield(enum task_priority priority)
{
    fiber_get_current()->priority = priority;
    fiber_suspend(reschedule_fiber, nullptr);
}

void completion_init(struct completion *completion)
{
    *completion = (struct completion){fiber_get_current()};
    sem_init(&completion->semaphore, false, 0);
}

/* The signal and the suspension may come in either order; the second schedules the fiber. */
static void count_arrival(struct fiber *fiber, void *data)
{
    struct completion *completion = data;
    if (completion->arrival_count++)
        fiber_schedule(fiber);
}

void completion_signal(struct completion *completion)
{
    if (completion->fiber)
        count_arrival(completion->fiber, completion);
    else
        sem_post(&completion->semaphore);
}

void completion_wait(struct completion *completion)
{
    if (completion->fiber)
        fiber_suspend(count_arrival, completion);
    else
        TEMP_FAILURE_RETRY(sem_wait(&completion->semaphore));
}

struct fiber_mutex *fiber_mutex_lock(struct fiber_mutex *mutex)
{
    struct completion unlocked;
    completion_init(&unlocked);
    GList link = {&unlocked};
    pthread_mutex_lock(&mutex->mutex);
    bool must_wait = mutex->is_locked;
    mutex->is_locked = true;
    if (must_wait)
        g_queue_push_tail_link(&mutex->waiters, &link);
    pthread_mutex_unlock(&mutex->mutex);
    if (must_wait)
        completion_wait(&unlocked);
    return mutex;
}

void fiber_mutex_unlock(struct fiber_mutex *mutex)
{
    LOCK_GUARD(&mutex->mutex);
    GList *next = g_queue_pop_head_link(&mutex->waiters);
    mutex->is_locked = next != nullptr;
    if (next)
        completion_signal(next->data);
}
