// Callbacks, input, requests, the host's loader and hot reload.

#include <map>

#include "support.hpp"

using std::string;
struct Actor { const char *name = ""; };
struct Picture { mq::Asset<MQ_IMAGE> image; };

static const char *const FAMILY = R"("components": {"Actor": {"name": "parent"}}, "entities": {"child": {"components": {"Actor": {"name": "child"}}}})";

static void callbacks_come_in_order_and_may_change_the_tree() {
    Project project("callbacks");
    project.scene("family", FAMILY), project.scene("empty", "\"name\": \"empty\"");
    string log;
    {
        mq::Settings settings;
        settings.fixed_step = 0.1;
        mq::World world(project.folder, settings);
        world.component<Actor>("Actor", "name", &Actor::name);
        mq::Prototype empty = world.prepare("empty.scene.json");
        auto note = [&](string hook) { return [&log, hook](Actor &actor, mq_call &) { log += hook + ' ' + actor.name + ", "; }; };
        mq::Callbacks<Actor> actors;
        actors.ready = note("ready"), actors.exit = note("exit"), actors.physics = note("physics"), actors.pause = note("pause");
        actors.input = [&](Actor &actor, mq_call &call) {
            int key = *static_cast<const int *>(call.input);
            log += std::to_string(key) + ' ' + actor.name + ", ", call.is_consumed = key != 1;
            if (key == 3) world.spawn(empty, mq::Placement().below(call.entity)), world.set(call.entity, Actor{"renamed"});
            if (key == 4) world.defer([&] { world.switch_level("family.scene.json"); });
            if (key == 5) throw std::domain_error("from a callback");
        };
        world.on(actors);
        mq::Entity level = world.switch_level("family.scene.json");
        world.send_input(1), world.send_input(2), world.tick(0.15);
        EXPECT(std::exchange(log, "") == "ready child, ready parent, 1 child, 1 parent, 2 child, physics child, physics parent, ");
        world.send_input(3), world.tick(0);
        EXPECT(world.children(*world.find(level, "child")).size() == 1);
        world.send_input(4), world.tick(0);
        EXPECT(std::exchange(log, "") == "3 child, 4 renamed, exit renamed, exit parent, ready child, ready parent, ");
        try {
            world.send_input(5), world.tick(0);
        } catch (const std::domain_error &) {
            log = "caught, ";
        }
        world.set_paused(true), world.tick(0.2), world.close();
    }
    EXPECT(log == "caught, pause child, pause parent, exit child, exit parent, ");
}

static void an_instance_is_readied_when_the_hosts_texture_is() {
    Project project("loader");
    project.write("a.png", "first"), project.write("bad.png", "");
    project.scene("sign", R"("components": {"Picture": {"image": "./a.png"}})"), project.scene("bad", R"("components": {"Picture": {"image": "bad.png"}})");
    std::map<string, mq_asset> asked;
    string unloaded, reports;
    {
        mq::Settings settings;
        settings.hot_reload = true;
        settings.load_asset = [&](mq_asset asset, const string &reference) { asked[reference] = asset; };
        settings.unload_asset = [&](mq_asset, const string &reference) { unloaded += reference; };
        settings.report = [&](const string &report) { reports += report; };
        mq::World world(project.folder, settings);
        world.component<Picture>("Picture", "image", &Picture::image);
        mq::Entity sign = world.spawn(world.prepare("sign.scene.json"));
        world.tick(0), world.tick(0);
        EXPECT(!world.is_ready(sign) && world.poll_changes().empty() && world.read_asset("a.png").size() == 5);
        EXPECT(world.asset_loaded(asked.at(world.get<Picture>(sign).image.reference)));
        world.tick(0);
        EXPECT(world.is_ready(sign) && world.poll_changes().size() == 1);

        asked.clear(), project.write("a.png", "the second");
        tick_until(world, [&] { return asked.count("a.png"); });

        world.request_level("bad.scene.json");
        tick_until(world, [&] { return asked.count("bad.png"); });
        world.asset_loaded(asked["bad.png"], "it has no pixels");
        tick_until(world, [&] { return !reports.empty(); });
        EXPECT(reports.find("it has no pixels") != string::npos && world.exists(sign) && unloaded.find("a.png") == string::npos);
    }
    EXPECT(unloaded == "a.pngbad.png" || unloaded == "bad.pnga.png");
}

static void requests_end_once_and_any_one_thread_may_use_a_world() {
    Project project("requests");
    project.scene("family", FAMILY);
    mq::World world(project.folder);
    world.component<Actor>("Actor", "name", &Actor::name);
    mq::Request prepared = world.request_prepare("family.scene.json"), missing = world.request_level("missing.scene.json");
    mq::Request spawned = world.request_spawn("family.scene.json", mq::Placement().at(4, 0).overrides(R"({"patch": {"Actor": {"name": "odd"}}})"), 0.001);
    mq::Request cancelled = world.request_spawn("family.scene.json");
    cancelled.cancel();
    tick_until(world, [&] { return spawned.poll() && prepared.poll(); });
    EXPECT(status_of([&] { tick_until(world, [&] { return missing.poll(); }); }) == MQ_FAILED && status_of([&] { cancelled.poll(); }) == MQ_CANCELLED);
    EXPECT(world.roots() == std::vector{spawned.root()} && string(world.get<Actor>(spawned.root()).name) == "odd" && spawned.fraction() == 1);

    std::thread([&] { world.spawn(prepared.prototype), world.tick(0); }).join();
    mq_status meanwhile = MQ_OK;
    world.defer([&] { std::thread([&] { meanwhile = status_of([&] { world.roots(); }); }).join(); });
    EXPECT(meanwhile == MQ_WRONG_TIME && world.roots().size() == 2);
}

struct Lamp { float power = 1; int32_t count = 0; };

static void arguments_and_swaps_reach_a_hosts_types() {
    Project project("arguments");
    project.scene("lamp", R"("components": {"Lamp": {}}, "entities": {"socket": {}}, "params": {
        "power": {"sets": [{"component": "Lamp", "field": "power"}]}, "count": {"sets": [{"component": "Lamp", "field": "count"}]}})");
    project.scene("bulb", R"("entities": {"wire": {}})");
    mq::World world(project.folder);
    world.component<Lamp>("Lamp", "power", &Lamp::power, "count", &Lamp::count);
    mq::Prototype lamp = world.prepare("lamp.scene.json");
    auto lamps = world.spawn_batch(lamp, {mq::Placement().arg("power", 2.5).arg("count", 3), mq::Placement().arg_json("count", "7")});
    EXPECT(world.get_json(lamps[0], "Lamp") == R"({"power":2.5,"count":3})");
    EXPECT(world.get_json(lamps[1], "Lamp") == R"({"power":1.0,"count":7})");
    EXPECT(status_of([&] { world.spawn(lamp, mq::Placement().arg("powr", 1)); }) != MQ_OK && world.roots().size() == 2);
    world.set_arg(lamps[1], {"power", nullptr, {}, 9});
    EXPECT(world.get_json(lamps[1], "Lamp.power") == "9.0");
    world.swap_scene(*world.find(lamps[0], "socket"), "bulb.scene.json");
    EXPECT(world.find(lamps[0], "socket/wire") && !world.find(lamps[1], "socket/wire"));
}

int main() {
    arguments_and_swaps_reach_a_hosts_types();
    callbacks_come_in_order_and_may_change_the_tree();
    an_instance_is_readied_when_the_hosts_texture_is();
    requests_end_once_and_any_one_thread_may_use_a_world();
}
