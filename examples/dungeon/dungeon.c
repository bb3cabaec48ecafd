// Loads a level, spawns prefabs, plays, saves, switches level and loads again.

#include <maquette.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { CALM = 1, ANGRY = 10 } Mood;
typedef struct { float now, max; } Health;
typedef struct { Mood mood; const char *cry; mq_entity prey; mq_list loot; } Monster;

static mq_type health_type, monster_type;

static void check(mq_status status) {
    if (status == MQ_OK) return;
    fputs(mq_last_report(), stderr);
    exit(1);
}

static void declare(mq_world world) {
    mq_type mood_type;
    check(mq_declare_enum(world, "Mood", sizeof(Mood), (mq_variant[]){{"Calm", CALM, NULL}, {"Angry", ANGRY, NULL}}, 2, &mood_type));

    mq_field health[] = {MQ_FIELD(Health, now, MQ_F32), MQ_FIELD(Health, max, MQ_F32)};
    check(mq_declare(world, &(mq_struct){.name = "Health", .size = sizeof(Health), .fields = health, .field_count = 2,
                                         .defaults = &(Health){100, 100}}, &health_type));

    mq_field monster[] = {MQ_FIELD(Monster, mood, mood_type), MQ_FIELD(Monster, cry, MQ_TEXT),
                          MQ_FIELD(Monster, prey, MQ_ENTITY), MQ_LIST(Monster, loot, MQ_U32)};
    check(mq_declare(world, &(mq_struct){.name = "Monster", .size = sizeof(Monster), .fields = monster, .field_count = 4,
                                         .defaults = &(Monster){.mood = CALM}}, &monster_type));
}

static void bite(mq_call *call) {
    const Monster *monster = call->component;
    void *health;
    if (monster->mood == ANGRY && mq_get_mut(call->world, monster->prey, health_type, sizeof(Health), &health) == MQ_OK) {
        ((Health *)health)->now -= 10;
    }
}

// An engine would draw them here.
static size_t list_monsters(mq_world world) {
    mq_run *runs;
    size_t count, total = 0;
    check(mq_query(world, &(mq_term){.type = monster_type, .size = sizeof(Monster)}, 1, &runs, &count));
    for (const mq_run *run = runs; run < runs + count; total += run++->count) {
        for (size_t at = 0; at < run->count; at++) {
            const Monster *monster = (const Monster *)((char *)run->columns[0] + at * run->strides[0]);
            printf("  %s at %g\n", monster->cry, run->world_transforms[at].position[0]);
        }
    }
    mq_free(runs);
    return total;
}

int main(int count, char **arguments) {
    if (count != 3) return fputs("usage: dungeon PROJECT SAVE\n", stderr), 2;
    mq_world world;
    check(mq_open(arguments[1], NULL, &world));
    declare(world);
    check(mq_set_callbacks(world, monster_type, &(mq_callbacks){.process = bite}));

    char types[4096];
    snprintf(types, sizeof types, "%s/game.types.json", arguments[1]);
    check(mq_export_types(world, types));

    mq_entity level, hero;
    mq_prototype rat;
    check(mq_switch_level(world, "hall.scene.json", &level));
    check(mq_prepare(world, "rat.scene.json", &rat));
    for (int x = 1; x <= 3; x++) {
        check(mq_spawn(world, rat, &(mq_placement){.parent = level, .has_position = true, .position = {x, 0, 0}}, NULL));
    }
    for (int frame = 0; frame < 3; frame++) check(mq_tick(world, 1.0 / 60));
    check(mq_save_game(world, arguments[2]));

    check(mq_switch_level(world, "cellar.scene.json", NULL));
    printf("The cellar has %zu monster\n", list_monsters(world));

    const void *health;
    check(mq_load_game(world, arguments[2], &level));
    check(mq_find(world, level, "hero", &hero));
    size_t monsters = list_monsters(world);
    check(mq_get(world, hero, health_type, sizeof(Health), &health));
    printf("Loaded: the hall, with %zu monsters, and a hero with %g health\n", monsters, ((const Health *)health)->now);
    check(mq_close(world));
    return 0;
}
