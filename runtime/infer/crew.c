/* Workers take jobs from a counter, so one that is slow to wake holds nobody up. */
#include "infer/crew.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* Enough to bridge a sampler's work between two gradients without going to sleep. */
enum { YIELDS_BEFORE_SLEEP = 500 };

struct bnn_crew {
    bnn_job *job;
    void *context;
    atomic_size_t unclaimed, unfinished, next_worker;
    atomic_bool dismissed;
    pthread_mutex_t lock;
    pthread_cond_t called;
    size_t started;
    pthread_t threads[];
};

static void take_jobs(bnn_crew *crew, size_t worker) {
    size_t left = crew->unclaimed;
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&crew->unclaimed, &left, left - 1)) continue;
        crew->job(crew->context, left - 1, worker);
        crew->unfinished--;
        left = crew->unclaimed;
    }
}

static bool is_idle(bnn_crew *crew) {
    return crew->unclaimed == 0 && !crew->dismissed;
}

static void wait_for_call(bnn_crew *crew) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (!is_idle(crew)) return;
        sched_yield();
    }
    pthread_mutex_lock(&crew->lock);
    while (is_idle(crew)) pthread_cond_wait(&crew->called, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

static void call_workers(bnn_crew *crew) {
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->called);
    pthread_mutex_unlock(&crew->lock);
}

static void *serve(void *argument) {
    bnn_crew *crew = argument;
    size_t worker = ++crew->next_worker;
    while (!crew->dismissed) {
        take_jobs(crew, worker);
        wait_for_call(crew);
    }
    return NULL;
}

bnn_crew *bnn_crew_create(size_t threads, bnn_job *job, void *context) {
    bnn_crew *crew = calloc(1, sizeof *crew + threads * sizeof *crew->threads);
    if (!crew) return NULL;
    crew->job = job;
    crew->context = context;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->called, NULL);
    while (crew->started + 1 < threads &&
           pthread_create(&crew->threads[crew->started], NULL, serve, crew) == 0) {
        crew->started++;
    }
    return crew;
}

void bnn_crew_run(bnn_crew *crew, size_t count) {
    crew->unfinished = count;
    crew->unclaimed = count;
    call_workers(crew);
    take_jobs(crew, 0);
    while (crew->unfinished > 0) sched_yield();
}

void bnn_crew_free(bnn_crew *crew) {
    if (!crew) return;
    crew->dismissed = true;
    call_workers(crew);
    for (size_t i = 0; i < crew->started; i++) pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->called);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}
