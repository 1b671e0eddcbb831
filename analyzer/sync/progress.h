/* How long work tells its caller how far it has come. */
#pragma once

struct ppw_progress {
    /* Gets a fraction from 0 to 1, on the thread that does the work and as often as a thousand
     * times a second. May be NULL. */
    void (*report)(void *data, double fraction);
    void *data;
    double before, after; /* the shares of the whole that other steps take; 0 at first */
};

static inline void ppw_progress_report(const struct ppw_progress *progress, double fraction)
{
    if (progress->report)
        progress->report(progress->data,
                         progress->before + fraction * (1 - progress->before - progress->after));
}

/* For a step that takes the work from one fraction to another, and itself reports 0 to 1. */
static inline struct ppw_progress ppw_progress_part(struct ppw_progress whole, double from,
                                                    double to)
{
    double share = 1 - whole.before - whole.after;

    whole.before += from * share;
    whole.after += (1 - to) * share;
    return whole;
}
