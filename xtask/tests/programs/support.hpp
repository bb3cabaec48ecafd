#pragma once

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <maquette.hpp>
#include <thread>

#define EXPECT(...) ((__VA_ARGS__) ? void() : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #__VA_ARGS__))

// An empty folder for one test's project.
struct Project {
    std::string folder;
    explicit Project(const std::string &name) : folder("project of " + name) {
        std::filesystem::remove_all(folder), std::filesystem::create_directory(folder);
    }
    void write(const std::string &name, const std::string &text) const { std::ofstream(folder + "/" + name) << text; }
    void scene(const std::string &name, const std::string &body) const { write(name + ".scene.json", "{\"maquette\": 1, " + body + "}"); }
};

template <class Work> mq_status status_of(Work work) {
    try {
        return work(), MQ_OK;
    } catch (const mq::Error &error) {
        return error.status;
    }
}

template <class Done> void tick_until(mq::World &world, Done is_done) {
    for (int frame = 0; !is_done(); frame++) {
        EXPECT(frame < 20000);
        world.tick(0.001), std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

inline bool near(float a, float b) { return std::abs(a - b) < 1e-4; }
