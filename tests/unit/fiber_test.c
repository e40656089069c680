/* Fibers, the thread pool and the command queue, under contention. */
#include "base/fiber.h"
#include "service/command_queue.h"
#include "support.h"

constexpr int FIBER_COUNT = 200;
constexpr int ROUND_COUNT = 20;

struct fixture {
    struct thread_pool *pool;
    struct completion finished;
    atomic_int remaining_count;
    struct fiber_mutex mutex;
    struct command_queue *queue;
    int counter; /* not atomic, so that overlapping updates lose counts */
};

static void finish_fiber(struct fixture *fixture)
{
    if (!--fixture->remaining_count)
        completion_signal(&fixture->finished);
}

/* Runs the fibers at all three priorities, and frees the pool. */
static void run_fibers(struct fixture *fixture, void (*run)(void *fixture))
{
    fixture->remaining_count = FIBER_COUNT;
    completion_init(&fixture->finished);
    for (int i = 0; i < FIBER_COUNT; i++)
        assert_true(fiber_start(fixture->pool, i % (PRIORITY_BULK + 1), run, fixture, nullptr));
    completion_wait(&fixture->finished);
    thread_pool_free(fixture->pool);
}

static void increment_under_mutex(void *data)
{
    struct fixture *fixture = data;
    for (int round = 0; round < ROUND_COUNT; round++) {
        g_autoptr(FiberMutexLocker) locker = fiber_mutex_lock(&fixture->mutex);
        int value = fixture->counter;
        fiber_yield(fiber_get_priority(fiber_get_current()));
        fixture->counter = value + 1;
    }
    finish_fiber(fixture);
}

static void test_mutex_excludes_across_suspension(void **state)
{
    struct fixture fixture = {thread_pool_new(4)};
    run_fibers(&fixture, increment_under_mutex);
    assert_int_equal(fixture.counter, FIBER_COUNT * ROUND_COUNT);
}

struct increment_command {
    struct fixture *fixture;
    struct completion finished;
};

static void run_increment(void *data)
{
    struct increment_command *command = data;
    int value = command->fixture->counter;
    for (volatile int spin = 0; spin < 1000; spin++)
        continue;
    command->fixture->counter = value + 1;
    completion_signal(&command->finished);
}

static void increment_through_queue(void *data)
{
    struct fixture *fixture = data;
    for (int round = 0; round < ROUND_COUNT; round++) {
        struct increment_command increment = {fixture};
        struct queued_command command = {run_increment, &increment};
        completion_init(&increment.finished);
        command_queue_post(fixture->queue, &command, round % 2 ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND);
        completion_wait(&increment.finished);
    }
    finish_fiber(fixture);
}

static void retain_owner(void *reference_count)
{
    ++*(atomic_int *)reference_count;
}

static void release_owner(void *reference_count)
{
    --*(atomic_int *)reference_count;
}

static bool advance_owner(void *)
{
    return false;
}

static void test_queue_runs_commands_serially(void **state)
{
    atomic_int reference_count = 0;
    struct fixture fixture = {thread_pool_new(4)};
    fixture.queue = command_queue_new(
        fixture.pool, (struct command_queue_owner){&reference_count, retain_owner, release_owner, advance_owner});
    run_fibers(&fixture, increment_through_queue);
    assert_int_equal(fixture.counter, FIBER_COUNT * ROUND_COUNT);
    assert_int_equal(reference_count, 0);
    command_queue_free(fixture.queue);
}

static void wait_for_semaphore(void *semaphore, enum task_priority)
{
    sem_wait(semaphore);
}

static void post_semaphore(void *semaphore, enum task_priority)
{
    sem_post(semaphore);
}

/* Each bulk task blocks until a later background task has run, so the test hangs if they take every thread. */
static void test_bulk_tasks_leave_a_thread_free(void **state)
{
    constexpr int TASK_COUNT = 8;
    struct thread_pool *pool = thread_pool_new(3);
    sem_t semaphore;
    sem_init(&semaphore, false, 0);
    struct task tasks[2 * TASK_COUNT];
    for (int i = 0; i < 2 * TASK_COUNT; i++) {
        tasks[i] = (struct task){i < TASK_COUNT ? wait_for_semaphore : post_semaphore, &semaphore};
        thread_pool_submit(pool, &tasks[i], i < TASK_COUNT ? PRIORITY_BULK : PRIORITY_BACKGROUND);
    }
    thread_pool_free(pool);
    assert_int_equal(sem_trywait(&semaphore), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mutex_excludes_across_suspension),
        cmocka_unit_test(test_queue_runs_commands_serially),
        cmocka_unit_test(test_bulk_tasks_leave_a_thread_free),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
