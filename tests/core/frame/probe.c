#include "tests/core/frame/probe.h"

varve_verdict probe_run(varve_context *context) {
    probe *p = context->user;
    p->turns++;
    p->last = *context;
    p->entities = varve_entity_count(context->world);
    if (p->log) {
        strncat(p->log, &p->letter, 1);
    }
    if (p->event.id) {
        const varve_events events = varve_context_receive(context, p->event);
        p->received += events.count;
        p->missed += events.missed;
    }
    return p->verdict;
}

void probe_add(fixture *f, probe *p, varve_system_desc desc) {
    p->letter = desc.name[0];
    desc.run = probe_run;
    desc.user = p;
    desc.receives[0] = p->event;
    add_system(f, desc);
}

void add_system(fixture *f, varve_system_desc desc) {
    desc.user = desc.user ? desc.user : f;
    CHECK_OK(f->world, varve_system_add(f->world, &desc));
}

void step_frames(fixture *f, int frames, double delta) {
    for (int i = 0; i < frames; i++) {
        CHECK_OK(f->world, varve_step(f->world, delta));
    }
}

void spawn_scores(fixture *f, int count) {
    for (int i = 0; i < count; i++) {
        CHECK(varve_spawn(f->world, &(varve_value){f->score, &(Score){i}}, 1));
    }
}

static void run_backward(varve_job *job, void *data, uint32_t count, void *log) {
    if (log) {
        strncat(log, &(char){(char)('a' + count - 1)}, 1);
    }
    while (count-- > 0) {
        job(data, count, count % 4);
    }
}

varve_jobs backward_jobs(char *log) {
    return (varve_jobs){run_backward, 4, log};
}
