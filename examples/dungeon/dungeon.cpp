// Loads a level, spawns prefabs, plays, saves, switches level and loads again.

#include <iostream>
#include <maquette.hpp>

enum class Mood { Calm = 1, Angry = 10 };
struct Health { float now = 100, max = 100; };
struct Monster { Mood mood = Mood::Calm; const char *cry = ""; mq::Entity prey{}; mq::List<uint32_t> loot; };

// An engine would draw them here.
static int list_monsters(mq::World &world) {
    int total = 0;
    world.each<const Monster>([&](mq::Entity, const mq::Affine &place, const Monster &monster) {
        std::cout << "  " << monster.cry << " at " << place.position[0] << '\n';
        total++;
    });
    return total;
}

static void play(const std::string &project, const std::string &save) {
    mq::World world(project);
    world.enumeration<Mood>("Mood", {{"Calm", Mood::Calm}, {"Angry", Mood::Angry}});
    world.component<Health>("Health", "now", &Health::now, "max", &Health::max);
    world.component<Monster>("Monster", "mood", &Monster::mood, "cry", &Monster::cry, "prey", &Monster::prey, "loot", &Monster::loot);
    world.export_types(project + "/game.types.json");

    mq::Callbacks<Monster> monsters;
    monsters.process = [&](Monster &monster, mq_call &) {
        if (monster.mood == Mood::Angry && world.exists(monster.prey)) world.get<Health>(monster.prey).now -= 10;
    };
    world.on(monsters);

    mq::Entity level = world.switch_level("hall.scene.json");
    mq::Prototype rat = world.prepare("rat.scene.json");
    for (float x : {1, 2, 3}) world.spawn(rat, mq::Placement().below(level).at(x, 0));
    for (int frame = 0; frame < 3; frame++) world.tick(1.0 / 60);
    world.save_game(save);

    world.switch_level("cellar.scene.json");
    int count = list_monsters(world);
    std::cout << "The cellar has " << count << " monster\n";

    level = world.load_game(save);
    count = list_monsters(world);
    float health = world.get<const Health>(world.find(level, "hero").value()).now;
    std::cout << "Loaded: the hall, with " << count << " monsters, and a hero with " << health << " health\n";
}

int main(int count, char **arguments) try {
    if (count != 3) return std::cerr << "usage: dungeon PROJECT SAVE\n", 2;
    play(arguments[1], arguments[2]);
} catch (const mq::Error &error) {
    std::cerr << error.what();
    return 1;
}
