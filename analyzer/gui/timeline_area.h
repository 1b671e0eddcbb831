/* The timeline's drawing area, and the state that its page and its input share. */
#pragma once

#include "analyzer/gui/session.h"
#include "analyzer/gui/timeline_loader.h"

#include <gtk/gtk.h>

enum ppw_timeline_drag {
    PPW_DRAG_NONE,
    PPW_DRAG_PRESSED, /* a click, unless the pointer moves */
    PPW_DRAG_PAN,
    PPW_DRAG_RANGE,
    PPW_DRAG_OVERVIEW,
};

struct ppw_timeline_area {
    GtkWidget *widget;
    GtkAdjustment *lanes;
    struct ppw_session *session;
    struct ppw_open_run *run; /* these two are NULL together */
    ppw_loader *loader;
    /* The same for a later snapshot of that run, until it has a picture to show. */
    struct ppw_open_run *later_run;
    ppw_loader *later_loader;
    /* Its `timeline` is NULL until there is one, and then no function below does anything. */
    struct ppw_picture picture;
    void (*changed)(void *data); /* whatever a status line might say */
    void *data;

    char *search;
    bool *matches;
    const char *remark; /* on the last thing asked for, or NULL */
    struct ppw_moment awaited;
    bool is_awaiting;
    ppw_scene *hovered; /* the picture with its tooltips, or NULL if that is out of date */
    bool is_adjusting;
    int64_t frame_start_us;

    enum ppw_timeline_drag drag;
    struct ppw_point grip;
    struct ppw_sight gripped;
    int64_t cursor_row; /* of the keyboard, counting every lane's rows; -1 for none */
};

/* It lasts as long as its widget. */
struct ppw_timeline_area *ppw_timeline_area_new(struct ppw_session *session,
                                                void (*changed)(void *data), void *data);
/* An open run that has a trace, or NULL. A later snapshot of the same run keeps the user's place.
 */
void ppw_timeline_area_set_run(struct ppw_timeline_area *area, struct ppw_open_run *run);
/* After any change to the picture. */
void ppw_timeline_area_update(struct ppw_timeline_area *area);
struct ppw_layout ppw_timeline_area_layout(const struct ppw_timeline_area *area);

/* Keeps within the run. */
void ppw_timeline_area_show(struct ppw_timeline_area *area, double from_ns, double to_ns);
/* Above 1 zooms in. What is at `x` or `y` stays there; NAN stands for the middle or the choice. */
void ppw_timeline_area_zoom(struct ppw_timeline_area *area, double factor, double x);
void ppw_timeline_area_stretch(struct ppw_timeline_area *area, double factor, double y);
void ppw_timeline_area_show_all(struct ppw_timeline_area *area);
/* Fills the view with a stretch, and brings a location into it unless that is PPW_NO_ID. */
void ppw_timeline_area_go_to(struct ppw_timeline_area *area, struct ppw_stretch time,
                             uint32_t location);
void ppw_timeline_area_show_moment(struct ppw_timeline_area *area, const struct ppw_moment *moment);
void ppw_timeline_area_reveal_lane(struct ppw_timeline_area *area, uint32_t lane);

/* PPW_NO_CALL where nothing is drawn. Where many calls share a pixel, it is not timed and has
 * that pixel's time. */
struct ppw_call_place ppw_timeline_area_call_at(const struct ppw_timeline_area *area,
                                                struct ppw_point at);
/* Marks it, and shows its source. */
void ppw_timeline_area_choose(struct ppw_timeline_area *area, const struct ppw_call_place *call);
/* Its name, and then where and when, after `separator`. */
char *ppw_timeline_area_describe(const struct ppw_timeline_area *area,
                                 const struct ppw_call_place *call, const char *separator);
void ppw_timeline_area_show_row(struct ppw_timeline_area *area);
/* An empty stretch selects nothing, so that the tables cover the whole run. */
void ppw_timeline_area_select(struct ppw_timeline_area *area, struct ppw_stretch range);

void ppw_timeline_area_set_search(struct ppw_timeline_area *area, const char *text);
/* Of the search, or without one of the chosen call's function. */
void ppw_timeline_area_find(struct ppw_timeline_area *area, bool backwards);

/* In timeline_advance.c: loads a later snapshot, and then puts it in place of the one on show. */
void ppw_timeline_area_advance(struct ppw_timeline_area *area, struct ppw_open_run *run);
/* What a loader calls, with the area, when it has more to show. */
void ppw_timeline_area_take_news(void *data);

/* In timeline_input.c. */
void ppw_timeline_area_listen(struct ppw_timeline_area *area);
