/* From a rank in a communicator to its group, to the paradigm's locations, to a world rank. */
#include "format/foreign/otf2/reading.h"

/* Each member of a communicator has events in it, unless its file is missing. Without a limit, a
 * small archive could name one large group over and over. */
#define SPARE_MEMBERS (1 << 24)

uint32_t ppw_otf2_member(const struct ppw_otf2_reading *run, const struct ppw_otf2_group *group,
                         uint32_t index)
{
    const struct ppw_otf2_group *world =
        ppw_otf2_definition(run->archive, PPW_OTF2_WORLDS, group->paradigm);
    uint64_t rank = group->members[index];
    const struct ppw_otf2_location *location =
        world && rank < world->count
            ? ppw_otf2_definition(run->archive, PPW_OTF2_LOCATIONS, world->members[rank])
            : NULL;

    return location && location->has_address ? location->address : PPW_NO_ID;
}

/* Each communicator is a group of its own, since messages match only within one. */
static uint32_t add_group(struct ppw_otf2_reading *run, const struct ppw_otf2_circle *circle,
                          const char *name)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    bool is_world = !run->has_world_group && circle->count == run->world_size;

    for (uint32_t i = 0; i < circle->count; i++) {
        is_world &= circle->nodes[i] == i;
        if (circle->nodes[i] != PPW_NO_ID)
            g_array_append_val(nodes, circle->nodes[i]);
    }
    run->has_world_group |= is_world;
    return is_world
               ? 0
               : ppw_writer_add_group(run->import->writer,
                                      &(struct ppw_group){ name, (void *)nodes->data, nodes->len });
}

struct ppw_otf2_circle *ppw_otf2_circle(struct ppw_otf2_reading *run, OTF2_CommRef id)
{
    struct ppw_otf2_circle *circle = ppw_otf2_find(run->circles, id);

    if (G_LIKELY(circle))
        return circle;

    const struct ppw_otf2_comm *comm = ppw_otf2_definition(run->archive, PPW_OTF2_COMMS, id);
    const struct ppw_otf2_group *group =
        comm ? ppw_otf2_definition(run->archive, PPW_OTF2_GROUPS, comm->group) : NULL;

    if (!group)
        return NULL;

    const struct ppw_otf2_group *other =
        ppw_otf2_definition(run->archive, PPW_OTF2_GROUPS, comm->other_group);
    uint32_t count = group->count + (other ? other->count : 0);

    if ((run->members += count) > SPARE_MEMBERS + run->stored_events) {
        if (!run->error)
            g_set_error_literal(&run->error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                                "its communicators have over 16 million more members than it has "
                                "events");
        return NULL;
    }
    circle = g_malloc(sizeof *circle + count * sizeof *circle->nodes);
    *circle = (struct ppw_otf2_circle){
        .is_self = group->type == OTF2_GROUP_TYPE_COMM_SELF && !other,
        .has_world_ranks = group->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
        .count = count,
        .first_side = group->count,
    };
    for (uint32_t i = 0; i < group->count; i++)
        circle->nodes[i] = ppw_otf2_member(run, group, i);
    for (uint32_t i = 0; other && i < other->count; i++)
        circle->nodes[group->count + i] = ppw_otf2_member(run, other, i);
    circle->group = add_group(run, circle, ppw_otf2_string(run->archive, comm->name));
    return ppw_otf2_keep(run->circles, id, circle);
}

uint32_t ppw_otf2_peer(const struct ppw_otf2_lane *lane, struct ppw_otf2_circle *circle,
                       uint32_t rank)
{
    uint32_t own = lane->location->address, first = 0, end = circle->count;

    if (circle->is_self)
        return rank ? PPW_NO_ID : own;
    if (circle->has_world_ranks)
        return rank < lane->run->world_size ? rank : PPW_NO_ID;
    if (circle->first_side < circle->count) {
        if (circle->last_own != own + 1) {
            circle->last_own = own + 1;
            circle->is_on_first_side = false;
            for (uint32_t i = 0; i < circle->first_side; i++)
                circle->is_on_first_side |= circle->nodes[i] == own;
        }
        *(circle->is_on_first_side ? &first : &end) = circle->first_side;
    }
    return rank < end - first ? circle->nodes[first + rank] : PPW_NO_ID;
}
