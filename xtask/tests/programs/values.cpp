// Structs, JSON, transforms, relations, queries and changes.

#include "support.hpp"

using std::string;
enum class Team : int8_t { Red = -3, Blue = 7 };
struct Slot { const char *item = "nothing"; uint16_t count = 1; };
struct Bag {
    Team team = Team::Blue;
    bool is_open = true;
    mq::List<Slot> slots;
    std::array<mq::Entity, 2> hands{};
    double weights[2] = {0.5, 1.5};
    mq::Color tint{1, 1, 1, 1};
    mq::List<const char *> tags;
    int hosts_own = 42;
};
struct Speed { float value = 1; };
struct Marker {};
struct Score { int64_t points = 0; };
struct Likes { float much = 1; };

static void declare(mq::World &world) {
    world.enumeration<Team>("Team", {{"Red", Team::Red}, {"Blue", Team::Blue}});
    world.part<Slot>("Slot", "item", &Slot::item, "count", &Slot::count);
    world.component<Bag>("Bag", "team", &Bag::team, "is_open", &Bag::is_open, "slots", &Bag::slots, "hands", &Bag::hands,
                         "weights", &Bag::weights, "tint", &Bag::tint, "tags", &Bag::tags);
    world.component<Speed>("Speed", "value", &Speed::value);
    world.component<Marker>("Marker");
    world.resource<Score>("Score", "points", &Score::points);
    world.relation<Likes>("Likes", "much", &Likes::much);
}

static string porter(const string &item) {
    return R"("entities": {"hand": {"components": {"Marker": {}, "Speed": {}}}}, "components": {"Bag": {
        "team": "Red", "slots": [{"item": ")" + item + R"("}, {"count": 9}], "hands": ["hand", null], "tint": "#ff000000", "tags": ["a", ""]}})";
}

static void every_kind_of_field_spawns_reloads_duplicates_and_saves() {
    Project project("fields");
    project.scene("porter", porter("rope ü"));
    project.scene("level", R"("resources": {"Score": {"points": 9007199254740993}})");
    mq::World world(project.folder);
    declare(world);
    mq::Entity level = world.switch_level("level.scene.json");
    mq::Prototype prototype = world.prepare("porter.scene.json");
    auto two = world.spawn_batch(prototype, {mq::Placement().below(level).named("first"), mq::Placement().below(level)});
    Bag &bag = world.get<Bag>(two[0]);
    EXPECT(bag.team == Team::Red && bag.is_open && bag.weights[1] == 1.5 && bag.hosts_own == 42);
    EXPECT(bag.slots.count == 2 && string(bag.slots[0].item) == "rope ü" && string(bag.slots[1].item) == "nothing");
    EXPECT(bag.hands[0] == world.find(two[0], "hand") && bag.hands[1].id == 0 && bag.tint.green == 0 && string(bag.tags[1]).empty());
    bag.slots[1].count = 2, bag.hosts_own = 7, bag.tags[0] = "the host's";
    EXPECT(world.get<const Bag>(two[1]).slots[1].count == 9 && world.get_json(two[0], "Bag.slots.1.count") == "2");

    project.scene("porter", porter("a longer rope"));
    world.reload();
    EXPECT(string(world.get<Bag>(two[1]).slots[0].item) == "a longer rope" && world.get<Bag>(two[0]).hosts_own == 7);
    project.scene("porter", "\"broken");
    EXPECT(status_of([&] { world.reload(); }) == MQ_FAILED);
    project.scene("porter", porter("rope"));
    world.reload();

    mq::Entity copy = world.duplicate(two[0]), bare = world.create("bare", level);
    world.set(bare, world.get<Bag>(two[0]));
    world.set(bare, world.get<Bag>(bare));
    world.despawn(two[0]);
    EXPECT(world.get<Bag>(copy).hands[0] == world.find(copy, "hand") && string(world.get<Bag>(copy).tags[0]) == "the host's");
    EXPECT(string(world.get<Bag>(bare).tags[0]) == "the host's" && world.get<Bag>(bare).hosts_own == 7);

    world.set_json(copy, "Bag", R"({"team": "Blue", "tags": ["x", "y", "z"]})");
    world.get<Score>().points++;
    world.save_prefab(copy, "saved.scene.json");
    level = world.load_game(world.save_game());
    const Bag &loaded = world.get<const Bag>(world.find_path(level, "first").value());
    EXPECT(loaded.team == Team::Blue && loaded.tags.count == 3 && world.get<Score>().points == 9007199254740994);
    EXPECT(world.get<Bag>(world.spawn(world.prepare("saved.scene.json"))).tags.count == 3);
    mq::Entity fast = world.spawn(prototype, mq::Placement().overrides(R"({"overrides": {"hand": {"patch": {"Speed": {"value": 3}}}}})"));
    EXPECT(world.get<Speed>(*world.find(fast, "hand")).value == 3 && world.scene_of(*world.find(fast, "hand")) == "porter.scene.json");

    world.save_level("level.scene.json");
    world.export_types(project.folder + "/game.types.json");
    mq::World tool(project.folder);
    tool.check_project();
    EXPECT(tool.get_json(tool.spawn(tool.prepare("porter.scene.json")), "Bag.weights") == "[0.5,1.5]");
}

static void transforms_relations_and_runs() {
    Project project("space");
    project.scene("arm", R"("entities": {"tip": {"components": {"Transform": {"translation": [1, 0, 5]}, "Speed": {}, "Marker": {}}, "relations": {"Likes": {".": {"much": 2}}}}})");
    mq::World world(project.folder);
    declare(world);
    mq::Entity arm = world.spawn(world.prepare("arm.scene.json"), mq::Placement().at(mq::Transform2D{{10, 0}, 1.5707964f, {2, 2}}));
    mq::Entity tip = *world.find(arm, "tip");
    mq::Transform2D seen = world.world_transform2d(tip);
    EXPECT(near(seen.position[0], 10) && near(seen.position[1], 2) && near(seen.angle, 1.5707964f) && near(seen.scale[1], 2));
    world.set_transform2d(tip, {{3, 0}, -2, {1, -1}});
    EXPECT(world.transform(tip).position[2] == 5 && near(world.transform2d(tip).angle, -2) && world.transform2d(tip).scale[1] == -1);
    world.set(world.create("unmarked"), Speed{4});
    int visits = 0;
    world.each<Speed, const Marker>([&](mq::Entity entity, const mq::Affine &place, Speed &speed, const Marker &) {
        EXPECT(entity == tip && near(place.position[1], 6));
        speed.value = 8, visits++;
    });
    EXPECT(visits == 1 && world.get_json(tip, "Speed.value") == "8.0");

    EXPECT(world.targets(tip, "Likes") == std::vector{arm} && world.pair_json(tip, arm, "Likes.much") == "2.0");
    world.relate(arm, tip, "Likes"), world.unrelate(tip, arm, "Likes");
    EXPECT(world.sources(tip, "Likes") == std::vector{arm} && world.sources(arm, "Likes").empty());
    EXPECT(world.parent(tip) == arm && world.children(arm) == std::vector{tip} && world.roots().size() == 2 && world.address(tip) == "tip");
}

static void changes_are_told_once_and_in_order() {
    Project project("changes");
    project.scene("pair", R"("components": {"Transform": {}}, "entities": {"child": {"components": {"Speed": {}, "Transform": {}}}})");
    mq::World world(project.folder);
    declare(world);
    using Told = std::vector<std::pair<mq_change_kind, uint64_t>>;
    auto told = [&] {
        Told all;
        for (mq::Change change : world.poll_changes()) all.push_back({change.kind, change.entity.id});
        return all;
    };
    mq::Entity root = world.spawn(world.prepare("pair.scene.json")), child = *world.find(root, "child");
    EXPECT(told() == Told{{MQ_SPAWNED, root.id}, {MQ_SPAWNED, child.id}});
    world.tick(0.01), world.get<const Speed>(child);
    EXPECT(told().empty());
    world.get<Speed>(child).value = 2, world.set_name(root, "renamed");
    EXPECT(told() == Told{{MQ_RENAMED, root.id}, {MQ_CHANGED, child.id}});
    world.set_transform2d(child, {{1, 1}, 0, {1, 1}});
    EXPECT(told() == Told{{MQ_MOVED, child.id}});
    world.remove<Speed>(child), world.set_parent(child, {}), world.despawn(root);
    mq::Entity fresh = world.create("fresh");
    Told last = told();
    EXPECT(last.front() == std::pair(MQ_SPAWNED, fresh.id) && last[1] == std::pair(MQ_REPARENTED, child.id));
    EXPECT(last.end()[-2] == std::pair(MQ_REMOVED, child.id) && last.back() == std::pair(MQ_DESPAWNED, root.id));
}

static void renamed_fields_and_variants_keep_their_saves() {
    Project project("renamed");
    project.scene("level", R"("components": {"Speed": {"value": 9}, "Bag": {"team": "Red"}})");
    std::vector<uint8_t> save;
    {
        mq::World old(project.folder);
        declare(old);
        old.get<Speed>(old.switch_level("level.scene.json")).value = 7;
        save = old.save_game();
    }
    mq::World world(project.folder);
    world.enumeration<Team>("Team", {{"Blue", Team::Blue}, {mq::Named("Crimson").was("Red"), Team::Red}});
    world.component<Bag>("Bag", "team", &Bag::team);
    world.component<Speed>(mq::Named("Pace").was("Speed"), mq::Named("metres").was("value"), &Speed::value);
    mq::Entity level = world.load_game(save);
    EXPECT(world.get<Speed>(level).value == 7 && world.get<Bag>(level).team == Team::Red);
}

static void a_slot_outlasts_its_world_and_is_upgraded() {
    Project project("slots");
    project.scene("level", R"("components": {"Speed": {"value": 9}})");
    std::string saves = project.folder + "/.saves";
    {
        mq::World old(project.folder);
        declare(old);
        old.get<Speed>(old.switch_level("level.scene.json")).value = 7;
        old.request_save(saves, "My game", R"({"title": "Dock"})");
    }
    mq::World world(project.folder);
    declare(world);
    world.add_upgrade("Speed", 2, [](const char *json, void *) { return std::string(json).find(R"("value":7)") == 1 ? R"({"value": 70})" : json; });
    EXPECT(world.list_slots(saves) == R"({"My game":{"title":"Dock"}})");
    mq::Request loading = world.request_slot(saves, "My game");
    tick_until(world, [&] { return loading.poll(); });
    EXPECT(world.get<Speed>(loading.root()).value == 70);
    EXPECT(status_of([&] { world.set_game_version(3); }) != MQ_OK);
    mq::Request starting = world.request_new_game("level.scene.json");
    tick_until(world, [&] { return starting.poll(); });
    EXPECT(world.get<Speed>(starting.root()).value == 9);
    world.remove_slot(saves, "My game");
    EXPECT(world.list_slots(saves) == "{}");
}

static void natural_mistakes_do_no_harm() {
    Project project("mistakes");
    project.scene("creep", R"("components": {"Transform": {}, "Speed": {}}, "entities": {"bar": {}})");
    mq::World world(project.folder);
    declare(world);
    mq::Prototype creep = world.prepare("creep.scene.json");
    mq::Entity first = world.spawn(creep, mq::Placement().at(50, 0)), other = world.create("other");
    world.spawn(creep, mq::Placement().below(*world.find(first, "bar")));
    EXPECT(status_of([&] { world.set_transform(first, {{1, 2, 3}, {}, {}}); }) == MQ_INVALID);
    int visits = 0;
    world.each<Speed>([&](mq::Entity entity, const mq::Affine &place, Speed &speed) {
        EXPECT(place.position[0] == 50 && speed.value == 1 && status_of([&] { world.spawn(creep); }) == MQ_WRONG_TIME);
        world.despawn(entity), visits++;
    });
    EXPECT(visits == 2 && !world.try_get<Speed>(first) && !world.has<Speed>({}));

    mq::Entity doomed = world.create("doomed");
    world.set(other, Speed{}), world.set(other, Marker{});
    mq::Callbacks<Marker> callbacks;
    callbacks.process = [&](Marker &, mq_call &) {
        world.remove<Speed>(other), world.set(other, Speed{5}), world.set(other, Speed{6});
        world.despawn(doomed), world.create("stray", doomed);
    };
    world.on(callbacks);
    world.tick(0.01);
    EXPECT(world.get<Speed>(other).value == 6 && world.roots() == std::vector{other});
}

int main() {
    renamed_fields_and_variants_keep_their_saves();
    a_slot_outlasts_its_world_and_is_upgraded();
    natural_mistakes_do_no_harm();
    every_kind_of_field_spawns_reloads_duplicates_and_saves();
    transforms_relations_and_runs();
    changes_are_told_once_and_in_order();
}
