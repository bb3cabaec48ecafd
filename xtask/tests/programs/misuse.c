// Each wrong call gives its status and a report, and the world goes on.

#include <maquette.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(is) ((is) ? (void)0 : (printf("line %d: %s\n%s", __LINE__, #is, mq_last_report()), exit(1)))
#define GIVES(status, call) EXPECT((call) == (status) && ((status) == MQ_OK || *mq_last_report()))

typedef struct { float a; double b; int pair[2]; const char *text; } Thing;
static mq_type thing;
static int calls;

static void misbehave(mq_call *call) {
    mq_prototype prototype;
    mq_change *changes;
    size_t count;
    GIVES(MQ_WRONG_TIME, mq_tick(call->world, 0));
    GIVES(MQ_WRONG_TIME, mq_close(call->world));
    GIVES(MQ_WRONG_TIME, mq_prepare(call->world, "any.scene.json", &prototype));
    GIVES(MQ_WRONG_TIME, mq_save_game(call->world, "never.save"));
    GIVES(MQ_WRONG_TIME, mq_poll_changes(call->world, &changes, &count));
    GIVES(MQ_OK, mq_despawn(call->world, call->entity));
    EXPECT(strcmp(((Thing *)call->component)->text, "kept") == 0);
    calls++;
}

static mq_status declare(mq_world world, const char *name, size_t size, mq_field first, mq_field second) {
    return mq_declare(world, &(mq_struct){.name = name, .size = size, .fields = (mq_field[]){first, second}, .field_count = 2}, &thing);
}

int main(void) {
    mq_world world, other;
    mq_type type;
    EXPECT(mq_abi_version() == MQ_ABI_VERSION);
    GIVES(MQ_NULL, mq_open(NULL, NULL, &world));
    GIVES(MQ_NULL, mq_open(".", NULL, NULL));
    GIVES(MQ_FAILED, mq_open("no such folder", NULL, &world));
    EXPECT(world.id == 0 && strstr(mq_last_report_json(), "\"code\":\"not-found\""));
    GIVES(MQ_STALE, mq_tick(world, 0));
    GIVES(MQ_INVALID, mq_open("\xff", NULL, &world));
    GIVES(MQ_OK, mq_open(".", NULL, &world));
    GIVES(MQ_OK, mq_open(".", NULL, &other));
    EXPECT(strcmp(mq_last_report(), "") == 0);

    mq_field a = MQ_FIELD(Thing, a, MQ_F32), text = MQ_FIELD(Thing, text, MQ_TEXT), pair = MQ_ARRAY(Thing, pair, MQ_I32);
    GIVES(MQ_WRONG_SIZE, declare(world, "Thing", sizeof(Thing), a, (mq_field)MQ_FIELD(Thing, b, MQ_F32)));
    GIVES(MQ_WRONG_SIZE, declare(world, "Thing", 4, a, text));
    GIVES(MQ_WRONG_SIZE, declare(world, "Thing", sizeof(Thing), a, (mq_field){.name = "over", .size = 4, .type = MQ_I32}));
    GIVES(MQ_INVALID, declare(world, "Thing", sizeof(Thing), a, a));
    GIVES(MQ_STALE, declare(world, "Thing", sizeof(Thing), a, (mq_field)MQ_FIELD(Thing, b, 999)));
    GIVES(MQ_WRONG_SIZE, mq_declare_enum(world, "Small", 1, &(mq_variant){"Big", 300, NULL}, 1, &type));
    GIVES(MQ_WRONG_SIZE, mq_declare_enum(world, "Small", 0, &(mq_variant){"Big", 3, NULL}, 1, &type));
    GIVES(MQ_OK, declare(world, "Thing", sizeof(Thing), pair, text));
    type = thing;
    GIVES(MQ_INVALID, declare(world, "Thing", sizeof(Thing), a, text));

    mq_entity entity, child;
    const void *value;
    GIVES(MQ_OK, mq_create(world, (mq_entity){0}, "one", &entity));
    GIVES(MQ_OK, mq_create(world, entity, "two", &child));
    GIVES(MQ_INVALID, mq_set_parent(world, entity, child));
    GIVES(MQ_ABSENT, mq_get(world, entity, type, sizeof(Thing), &value));
    GIVES(MQ_WRONG_SIZE, mq_set(world, entity, type, 4, &(Thing){.a = 1}));
    GIVES(MQ_NULL, mq_set(world, entity, type, sizeof(Thing), NULL));
    GIVES(MQ_INVALID, mq_set(world, entity, type, sizeof(Thing), &(Thing){.text = "\xff"}));
    GIVES(MQ_OK, mq_set(world, entity, type, sizeof(Thing), &(Thing){.text = "kept"}));
    GIVES(MQ_STALE, mq_get(other, entity, type, sizeof(Thing), &value));
    GIVES(MQ_INVALID, mq_set_json(world, entity, "Thing", "{"));
    GIVES(MQ_FAILED, mq_set_json(world, entity, "Thing.text", "\"cut\\u0000short\""));
    GIVES(MQ_WRONG_TIME, declare(world, "Late", sizeof(Thing), a, text));
    GIVES(MQ_INVALID, mq_tick(world, NAN));
    GIVES(MQ_INVALID, mq_tick(world, -1));

    // No guessed ID reaches what the library keeps for itself.
    for (uint64_t low = 0xffffffff; low > 0xffffff00; low--) {
        if (low != entity.id && low != child.id) GIVES(MQ_STALE, mq_despawn(world, (mq_entity){low}));
    }

    mq_prototype prototype;
    const char *broken = "{\"maquette\": 1,\n \"components\": {\"Thnig\": {}}}", *empty = "{\"maquette\": 1}";
    GIVES(MQ_FAILED, mq_prepare_bytes(world, (const uint8_t *)broken, strlen(broken), &prototype));
    EXPECT(strstr(mq_last_report(), "did you mean `Thing`"));
    GIVES(MQ_OK, mq_prepare_bytes(world, (const uint8_t *)empty, strlen(empty), &prototype));
    GIVES(MQ_STALE, mq_spawn(other, prototype, NULL, NULL));
    GIVES(MQ_WRONG_SIZE, mq_spawn_batch(world, prototype, NULL, (size_t)-1, NULL));
    GIVES(MQ_STALE, mq_spawn(world, prototype, &(mq_placement){.parent = {12345}}, NULL));
    GIVES(MQ_OK, mq_release(world, prototype));
    GIVES(MQ_STALE, mq_release(world, prototype));
    GIVES(MQ_STALE, mq_poll_request(world, (mq_request){prototype.id}, NULL));

    GIVES(MQ_OK, mq_set_callbacks(world, type, &(mq_callbacks){.process = misbehave, .exit = misbehave}));
    GIVES(MQ_OK, mq_tick(world, 0.01));
    EXPECT(calls == 2);
    GIVES(MQ_STALE, mq_exists(world, child));
    GIVES(MQ_OK, mq_close(world));
    GIVES(MQ_STALE, mq_close(world));
    GIVES(MQ_OK, mq_close(other));
    return 0;
}
