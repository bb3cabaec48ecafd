// Maquette for C++17: a header-only wrapper of maquette.h, whose comments say what each call does.
// A call that fails throws mq::Error. What a callback throws is thrown again by the call that caused it.

#ifndef MAQUETTE_HPP
#define MAQUETTE_HPP

#include <array>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "maquette.h"

inline bool operator==(mq_entity a, mq_entity b) { return a.id == b.id; }
inline bool operator!=(mq_entity a, mq_entity b) { return a.id != b.id; }

namespace mq {

using Entity = mq_entity;
using Color = mq_color;
using Transform = mq_transform;
using Transform2D = mq_transform2d;
using Affine = mq_affine;
using Change = mq_change;

// A rotation. Files may write it in degrees.
struct Quat {
    float x = 0, y = 0, z = 0, w = 1;
};

struct Error : std::runtime_error {
    mq_status status;
    Error(mq_status status, const std::string &report) : std::runtime_error(report), status(status) {}
};

// An argument that may be a C string or a std::string.
struct Text {
    const char *text;
    Text(const char *text) : text(text) {}
    Text(const std::string &text) : text(text.c_str()) {}
    operator const char *() const { return text; }
};

// The name of a type, a field or a variant, with what else files should know: Named("damage").was("dmg").
struct Named {
    const char *name, *former = nullptr, *about = nullptr;
    bool is_transient = false;
    Named(const char *name) : name(name) {}
    Named(const std::string &name) : name(name.c_str()) {}
    Named &was(const char *text) { return former = text, *this; }
    Named &doc(const char *text) { return about = text, *this; }
    Named &transient() { return is_transient = true, *this; }
};

// A field that names an asset, such as Asset<MQ_IMAGE> or Asset<MQ_SCENE, MQ_LAZY>.
template <mq_type Kind, mq_usage Usage = MQ_LOAD> struct Asset {
    const char *reference = "";
};

// A list field. See mq_list.
template <class T> struct List {
    T *items = nullptr;
    size_t count = 0;
    T *begin() const { return items; }
    T *end() const { return items + count; }
    T &operator[](size_t index) const { return items[index]; }
};

// Where an instance goes: Placement().below(parent).at(1, 2).
class Placement {
  public:
    Placement &below(Entity parent) { return raw_.parent = parent, *this; }
    Placement &named(std::string name) { return name_ = std::move(name), *this; }
    Placement &at(float x, float y, float z = 0) {
        return raw_.has_position = true, raw_.position[0] = x, raw_.position[1] = y, raw_.position[2] = z, *this;
    }
    Placement &at(const Transform &transform) { return transform_ = transform, *this; }
    Placement &at(const Transform2D &transform) { return at(mq_transform_from_2d(transform)); }
    Placement &overrides(std::string json) { return overrides_ = std::move(json), *this; }
    Placement &arg(std::string name, double number) { return arguments_.push_back({std::move(name), {}, {}, number}), *this; }
    Placement &arg(std::string name, Entity entity) { return arguments_.push_back({std::move(name), {}, entity, 0}), *this; }
    Placement &arg_json(std::string name, std::string json) { return arguments_.push_back({std::move(name), std::move(json), {}, 0}), *this; }

    // The result points into this placement, and holds until the next call.
    mq_placement raw() const {
        mq_placement raw = raw_;
        raw.name = name_ ? name_->c_str() : nullptr;
        raw.overrides = overrides_ ? overrides_->c_str() : nullptr;
        raw.transform = transform_ ? &*transform_ : nullptr;
        raw_arguments_.clear();
        for (const Argument &it : arguments_) raw_arguments_.push_back({it.name.c_str(), it.json ? it.json->c_str() : nullptr, it.entity, it.number});
        raw.arguments = raw_arguments_.data();
        raw.argument_count = raw_arguments_.size();
        return raw;
    }

  private:
    struct Argument {
        std::string name;
        std::optional<std::string> json;
        mq_entity entity;
        double number;
    };
    std::vector<Argument> arguments_;
    mutable std::vector<mq_argument> raw_arguments_;
    mq_placement raw_{};
    std::optional<std::string> name_, overrides_;
    std::optional<Transform> transform_;
};

namespace detail {

// A callback's exception waits here, since it must not pass through the library.
inline thread_local std::exception_ptr thrown;

template <class Work> void guarded(Work &&work) noexcept {
    try {
        work();
    } catch (...) {
        if (!thrown) thrown = std::current_exception();
    }
}

// Hides what earlier callbacks have thrown from the calls that this one makes.
template <class Work> void in_callback(Work &&work) noexcept {
    std::exception_ptr earlier = std::exchange(thrown, nullptr);
    guarded(work);
    if (earlier) thrown = earlier;
}

inline void check(mq_status status) {
    if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
    if (status != MQ_OK) throw Error(status, mq_last_report());
}

// Whether it is there. Any other failure throws.
inline bool found(mq_status status) { return check(status == MQ_ABSENT ? MQ_OK : status), status == MQ_OK; }

template <class T> using Owned = std::unique_ptr<T, decltype(&mq_free)>;

template <class T, class Call, class... Args> T one(Call call, Args... args) {
    T result{};
    return check(call(args..., &result)), result;
}

template <class Call, class... Args> std::optional<Entity> maybe(Call call, Args... args) {
    Entity entity{};
    return found(call(args..., &entity)) ? std::optional(entity) : std::nullopt;
}

template <class Call, class... Args> std::string text(Call call, Args... args) {
    return Owned<char>(one<char *>(call, args...), mq_free).get();
}

template <class T, class Call, class... Args> std::vector<T> many(Call call, Args... args) {
    T *items = nullptr;
    size_t count = 0;
    mq_status status = call(args..., &items, &count);
    Owned<T> owned(items, mq_free);
    return check(status), std::vector<T>(items, items + count);
}

template <class T> inline char key_of = 0;
template <class T> constexpr size_t size_of = std::is_empty_v<T> ? 0 : sizeof(T);

// An ID that is released with its owner.
template <class Id, mq_status (*Release)(mq_world, Id)> class Handle {
  public:
    Handle() = default;
    Handle(mq_world world, Id id) : world_(world), id_(id) {}
    Handle(Handle &&other) noexcept : world_(other.world_), id_(std::exchange(other.id_, Id{})) {}
    Handle &operator=(Handle other) noexcept { return std::swap(world_, other.world_), std::swap(id_, other.id_), *this; }
    ~Handle() {
        if (id_.id) Release(world_, id_);
    }
    Id raw() const { return id_; }

  protected:
    mq_world world_{};
    Id id_{};
};

} // namespace detail

using Prototype = detail::Handle<mq_prototype, mq_release>;

// Dropping a request does not cancel it.
class Request : public detail::Handle<mq_request, mq_release_request> {
  public:
    using Handle::Handle;

    // Whether it has succeeded. It throws if it has failed, or was cancelled.
    bool poll() {
        if (status_ == MQ_PENDING) {
            status_ = mq_poll_request(world_, id_, &progress_);
            report_ = mq_last_report();
            if (status_ != MQ_PENDING) id_ = {}, prototype = Prototype(world_, progress_.prototype);
        }
        if (status_ != MQ_OK && status_ != MQ_PENDING) throw Error(status_, report_);
        return status_ == MQ_OK;
    }
    void cancel() {
        if (id_.id) detail::check(mq_cancel(world_, id_));
    }
    float fraction() const { return progress_.fraction; }
    Entity root() const { return progress_.root; }
    Prototype prototype;

  private:
    mq_status status_ = MQ_PENDING;
    mq_progress progress_{};
    std::string report_;
};

// The callbacks of the component T. Each gets the component and the call.
template <class T> struct Callbacks {
    using Callback = std::function<void(T &, mq_call &)>;
    Callback enter, ready, exit, physics, process, input, resize, pause, resume;
};

struct Settings {
    bool hot_reload = false;
    bool skip_unknown = false;
    double fixed_step = 0;
    std::function<void(mq_asset, const std::string &reference)> load_asset, unload_asset;
    std::function<void(const std::string &report)> report;
};

// Callbacks refer to their world, so it is neither copied nor moved.
class World {
  public:
    explicit World(Text folder, Settings settings = {}) : settings_(std::move(settings)) {
        if (mq_abi_version() != MQ_ABI_VERSION) throw Error(MQ_INVALID, "maquette.h is not that of the library");
        mq_settings raw{};
        raw.hot_reload = settings_.hot_reload, raw.skip_unknown = settings_.skip_unknown;
        raw.fixed_step = settings_.fixed_step, raw.user = &settings_;
        if (settings_.load_asset) raw.load_asset = tell<&Settings::load_asset, mq_asset>;
        if (settings_.unload_asset) raw.unload_asset = tell<&Settings::unload_asset, mq_asset>;
        if (settings_.report) {
            raw.report = [](mq_world, const char *report, void *user) {
                detail::in_callback([&] { static_cast<Settings *>(user)->report(report); });
            };
        }
        id_ = detail::one<mq_world>(mq_open, folder, &raw);
    }
    World(const World &) = delete;
    World &operator=(const World &) = delete;
    // The destructor calls no `exit`, since what that has captured may be gone by now. For those, call close() first.
    ~World() {
        for (auto &silence : silencers_) silence();
        if (id_.id) mq_close(id_), detail::thrown = nullptr;
    }
    void close() { detail::check(mq_close(changing())), id_ = {}; }
    mq_world raw() const { return id_; }

    // Types. Give each field's name and its member pointer; the defaults are those of T{}.
    //   world.component<Health>("Health", "now", &Health::now, "max", &Health::max);
    template <class T, class... Fields> void component(Named name, Fields... all) { declare<T>(MQ_COMPONENT, name, all...); }
    template <class T, class... Fields> void resource(Named name, Fields... all) { declare<T>(MQ_RESOURCE, name, all...); }
    template <class T, class... Fields> void relation(Named name, Fields... all) { declare<T>(MQ_RELATION, name, all...); }
    template <class T, class... Fields> void part(Named name, Fields... all) { declare<T>(MQ_PART, name, all...); }
    template <class T> void enumeration(Text name, std::initializer_list<std::pair<Named, T>> all) {
        std::vector<mq_variant> raw;
        for (auto [variant, number] : all) raw.push_back({variant.name, static_cast<int64_t>(number), variant.former});
        types_[&detail::key_of<T>] = detail::one<mq_type>(mq_declare_enum, id_, name, sizeof(T), raw.data(), raw.size());
    }
    // Makes a field of T the key in every list of T.
    template <class T> void key(Text field) { detail::check(mq_declare_key(id_, type<T>(), field)); }
    template <class T> mq_type type() const {
        auto known = types_.find(&detail::key_of<std::remove_const_t<T>>);
        if (known == types_.end()) throw Error(MQ_INVALID, "a type is used before it is declared");
        return known->second;
    }
    void export_types(Text path) { detail::check(mq_export_types(id_, path)); }
    void check_project() { detail::check(mq_check(id_)); }

    // Scenes.
    Prototype prepare(Text scene) { return {id_, detail::one<mq_prototype>(mq_prepare, id_, scene)}; }
    Prototype prepare(Text scene, Text changes) { return {id_, detail::one<mq_prototype>(mq_prepare_variant, id_, scene, changes)}; }
    Entity spawn(const Prototype &prototype, const Placement &placement = {}) {
        mq_placement raw = placement.raw();
        return detail::one<Entity>(mq_spawn, changing(), prototype.raw(), &raw);
    }
    std::vector<Entity> spawn_batch(const Prototype &prototype, const std::vector<Placement> &placements) {
        std::vector<mq_placement> raw;
        for (const Placement &placement : placements) raw.push_back(placement.raw());
        std::vector<Entity> roots(raw.size());
        return detail::check(mq_spawn_batch(changing(), prototype.raw(), raw.data(), raw.size(), roots.data())), roots;
    }
    void set_arg(Entity instance, const mq_argument &argument) { detail::check(mq_set_argument(changing(), instance, &argument)); }
    void swap_scene(Entity entity, Text scene) { detail::check(mq_swap_scene(changing(), entity, scene)); }
    Entity switch_level(Text scene = nullptr) { return detail::one<Entity>(mq_switch_level, changing(), scene); }
    Entity add_level(Text scene) { return detail::one<Entity>(mq_add_level, changing(), scene); }
    std::optional<Entity> level() const { return detail::maybe(mq_level, id_); }
    void reload() { detail::check(mq_reload(changing())); }

    // In the background.
    Request request_prepare(Text scene) { return request(mq_request_prepare, scene); }
    Request request_spawn(Text scene, const Placement &placement = {}, double budget = 0) {
        mq_placement raw = placement.raw();
        return request(mq_request_spawn, scene, &raw, budget);
    }
    Request request_despawn(Entity root, double budget = 0) { return request(mq_request_despawn, root, budget); }
    Request request_level(Text scene) { return request(mq_request_level, scene); }
    Request request_game(Text path) { return request(mq_request_game, path); }
    Request request_new_game(Text scene) { return request(mq_request_new_game, scene); }
    Request request_save(Text folder, Text slot, Text header = "{}") { return request(mq_request_save, folder, slot, header); }
    Request request_slot(Text folder, Text slot) { return request(mq_request_slot, folder, slot); }
    std::string list_slots(Text folder) { return warned(detail::text(mq_list_slots, folder)); }
    void remove_slot(Text folder, Text slot) { detail::check(mq_remove_slot(folder, slot)); }
    void set_game_version(uint32_t version) { detail::check(mq_set_game_version(id_, version)); }
    void add_upgrade(Text type, uint32_t version, mq_upgrade upgrade, void *user = nullptr) {
        detail::check(mq_add_upgrade(id_, type, version, upgrade, user));
    }

    // Saving. Warnings, such as about data that no longer fits, go where Settings::report says.
    void save_level(Text scene) { detail::check(mq_save_level(id_, scene)), warn(); }
    void save_prefab(Entity root, Text scene) { detail::check(mq_save_prefab(id_, root, scene)), warn(); }
    void save_game(Text path) { detail::check(mq_save_game(id_, path)), warn(); }
    std::vector<uint8_t> save_game() { return warned(detail::many<uint8_t>(mq_save_game_bytes, id_)); }
    Entity load_game(Text path) { return warned(detail::one<Entity>(mq_load_game, changing(), path)); }
    Entity load_game(const std::vector<uint8_t> &save) {
        return warned(detail::one<Entity>(mq_load_game_bytes, changing(), save.data(), save.size()));
    }

    // Time and input.
    void tick(double delta) { detail::check(mq_tick(changing(), delta)); }
    void set_paused(bool is_paused) { detail::check(mq_set_paused(id_, is_paused)); }
    void set_size(float width, float height) { detail::check(mq_set_size(id_, width, height)); }
    template <class Event> void send_input(const Event &event) {
        static_assert(std::is_trivially_copyable_v<Event>, "an event is copied as bytes");
        detail::check(mq_send_input(id_, &event, sizeof event));
    }
    template <class T> void on(Callbacks<T> callbacks) {
        using All = Callbacks<T>;
        auto kept = std::make_shared<All>(std::move(callbacks));
        mq_callbacks raw{hook<T, &All::enter>(*kept),   hook<T, &All::ready>(*kept),   hook<T, &All::exit>(*kept),
                         hook<T, &All::physics>(*kept), hook<T, &All::process>(*kept), hook<T, &All::input>(*kept),
                         hook<T, &All::resize>(*kept),  hook<T, &All::pause>(*kept),   hook<T, &All::resume>(*kept),
                         kept.get()};
        silencers_.push_back([kept] { kept->exit = [](T &, mq_call &) {}; });
        detail::check(mq_set_callbacks(id_, type<T>(), &raw));
    }
    void defer(std::function<void()> work) {
        using Work = std::function<void()>;
        auto owned = std::make_unique<Work>(std::move(work));
        auto run = [](mq_world, void *user) { detail::in_callback(*std::unique_ptr<Work>(static_cast<Work *>(user))); };
        mq_status status = mq_defer(id_, run, owned.get());
        if (status == MQ_OK) static_cast<void>(owned.release());
        detail::check(status);
    }

    // The tree.
    bool exists(Entity entity) const {
        mq_status status = mq_exists(id_, entity);
        return detail::found(status == MQ_STALE ? MQ_ABSENT : status);
    }
    bool is_ready(Entity entity) const { return detail::one<bool>(mq_is_ready, id_, entity); }
    std::vector<Entity> roots() const { return detail::many<Entity>(mq_roots, id_); }
    std::vector<Entity> children(Entity entity) const { return detail::many<Entity>(mq_children, id_, entity); }
    std::vector<Entity> in_group(Text group) const { return detail::many<Entity>(mq_in_group, id_, group); }
    Entity parent(Entity entity) const { return detail::one<Entity>(mq_parent, id_, entity); }
    std::optional<Entity> find(Entity from, Text address) const { return detail::maybe(mq_find, id_, from, address); }
    std::optional<Entity> find_path(Entity from, Text path) const { return detail::maybe(mq_find_path, id_, from, path); }
    std::string name(Entity entity) const { return detail::text(mq_name, id_, entity); }
    std::string address(Entity entity) const { return detail::text(mq_address, id_, entity); }
    std::string scene_of(Entity entity) const { return detail::text(mq_scene_of, id_, entity); }
    Entity create(Text name, Entity parent = {}) { return detail::one<Entity>(mq_create, changing(), parent, name); }
    Entity duplicate(Entity entity) { return detail::one<Entity>(mq_duplicate, changing(), entity); }
    void despawn(Entity entity) { visits_ ? doomed_.push_back(entity) : detail::check(mq_despawn(id_, entity)); }
    void set_name(Entity entity, Text name) { detail::check(mq_set_name(id_, entity, name)); }
    void set_parent(Entity entity, Entity parent) { detail::check(mq_set_parent(changing(), entity, parent)); }

    // Components, and with no entity resources. Ask for a const T if you only read.
    // try_get and has take an entity that is none, or gone, as one without the component.
    template <class T> T *try_get() { return has<T>() ? &get<T>() : nullptr; }
    template <class T> T *try_get(Entity entity) { return has<T>(entity) ? &get<T>(entity) : nullptr; }
    template <class T> T &get(Entity entity = {}) {
        void *value = nullptr;
        return detail::check(fetch<T>(entity, &value)), *static_cast<T *>(value);
    }
    template <class T> bool has() const { return detail::found(mq_has(id_, {}, type<T>())); }
    template <class T> bool has(Entity entity) const { return entity.id && exists(entity) && detail::found(mq_has(id_, entity, type<T>())); }
    template <class T> void set(Entity entity, const T &value) {
        mq_world world = visits_ && entity.id && !has<T>(entity) ? changing() : id_;
        detail::check(mq_set(world, entity, type<T>(), detail::size_of<T>, &value));
    }
    template <class T> void remove(Entity entity = {}) { detail::check(mq_remove(changing(), entity, type<T>())); }
    std::string get_json(Entity entity, Text path) const { return detail::text(mq_get_json, id_, entity, path); }
    void set_json(Entity entity, Text path, Text json) { detail::check(mq_set_json(id_, entity, path, json)); }

    // Calls visit(entity, world_transform, components...). What it despawns goes when all have been visited.
    // `visit` must not spawn, reparent, add or remove.
    template <class... T, class Visit> void each(Visit visit) {
        std::exception_ptr failure;
        visits_++;
        try {
            each_in<T...>(visit, std::index_sequence_for<T...>{});
        } catch (...) {
            failure = std::current_exception();
        }
        for (Entity entity : --visits_ ? std::vector<Entity>() : std::exchange(doomed_, {})) {
            if (exists(entity)) despawn(entity);
        }
        if (failure) std::rethrow_exception(failure);
    }
    std::vector<Change> poll_changes() { return detail::many<Change>(mq_poll_changes, id_); }

    // Transforms.
    Transform transform(Entity entity) const { return detail::one<Transform>(mq_get_transform, id_, entity); }
    Transform2D transform2d(Entity entity) const { return detail::one<Transform2D>(mq_get_transform2d, id_, entity); }
    Affine world_transform(Entity entity) const { return detail::one<Affine>(mq_get_world_transform, id_, entity); }
    Transform2D world_transform2d(Entity entity) const { return mq_affine_to_2d(world_transform(entity)); }
    void set_transform(Entity entity, const Transform &it) { detail::check(mq_set_transform(id_, entity, &it)); }
    void set_transform2d(Entity entity, const Transform2D &it) { detail::check(mq_set_transform2d(id_, entity, &it)); }

    // Relations.
    std::vector<Entity> targets(Entity entity, Text relation) const { return detail::many<Entity>(mq_targets, id_, entity, relation); }
    std::vector<Entity> sources(Entity entity, Text relation) const { return detail::many<Entity>(mq_sources, id_, entity, relation); }
    std::string pair_json(Entity source, Entity target, Text path) const { return detail::text(mq_pair_json, id_, source, target, path); }
    void relate(Entity source, Entity target, Text path, Text json = nullptr) { detail::check(mq_relate(changing(), source, target, path, json)); }
    void unrelate(Entity source, Entity target, Text relation) { detail::check(mq_unrelate(changing(), source, target, relation)); }

    // Assets. asset_loaded gives false for one that is not needed any more.
    std::vector<uint8_t> read_asset(Text reference) { return detail::many<uint8_t>(mq_read_asset, id_, reference); }
    bool asset_loaded(mq_asset asset, Text error = nullptr) {
        mq_status status = mq_asset_loaded(id_, asset, error);
        return detail::found(status == MQ_STALE ? MQ_ABSENT : status);
    }

  private:
    Settings settings_;
    mq_world id_{};
    std::unordered_map<const void *, mq_type> types_;
    // Each turns one type's `exit` callback off, and keeps that type's callbacks alive.
    std::vector<std::function<void()>> silencers_;
    int visits_ = 0;
    std::vector<Entity> doomed_;

    // The ID, for a call that may move components.
    mq_world changing() const {
        if (visits_) throw Error(MQ_WRONG_TIME, "this call would move what `each` is visiting; make it afterwards");
        return id_;
    }

    // Passes on the warnings of the call that has just succeeded.
    void warn() const {
        const std::string report = mq_last_report();
        if (report.empty()) return;
        if (settings_.report) return settings_.report(report);
        std::fprintf(stderr, "%s\n", report.c_str());
    }
    template <class T> T warned(T result) const { return warn(), result; }

    template <auto Member, class About> static void tell(mq_world, About about, const char *text, void *user) {
        detail::in_callback([&] { (static_cast<Settings *>(user)->*Member)(about, text); });
    }

    template <class T, auto Member> static mq_callback hook(const Callbacks<T> &all) {
        mq_callback forward = [](mq_call *call) {
            auto &callback = static_cast<Callbacks<T> *>(call->user)->*Member;
            detail::in_callback([&] { callback(*static_cast<T *>(call->component), *call); });
        };
        return all.*Member ? forward : nullptr;
    }

    template <class Call, class... Args> Request request(Call call, Args... args) {
        return {id_, detail::one<mq_request>(call, id_, args...)};
    }

    template <class T> mq_status fetch(Entity entity, void **value) {
        if (!std::is_const_v<T>) return mq_get_mut(id_, entity, type<T>(), detail::size_of<T>, value);
        return mq_get(id_, entity, type<T>(), detail::size_of<T>, const_cast<const void **>(value));
    }

    template <class T> static T &item(const mq_run &run, size_t term, size_t index) {
        static std::remove_const_t<T> marker{};
        if (std::is_empty_v<T>) return marker;
        return *reinterpret_cast<T *>(static_cast<char *>(run.columns[term]) + index * run.strides[term]);
    }

    template <class... T, class Visit, size_t... Term> void each_in(Visit &visit, std::index_sequence<Term...>) {
        static const Affine identity{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 0}};
        const mq_term terms[] = {{type<T>(), detail::size_of<T>, !std::is_const_v<T>}...};
        for (const mq_run &run : detail::many<mq_run>(mq_query, id_, terms, sizeof...(T))) {
            for (size_t at = 0; at < run.count; at++) {
                visit(run.entities[at], run.world_transforms ? run.world_transforms[at] : identity, item<T>(run, Term, at)...);
            }
        }
    }

    template <class T> void describe(mq_field &field, const T *) const {
        constexpr mq_type width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
        if constexpr (std::is_same_v<T, bool>) field.type = MQ_BOOL;
        else if constexpr (std::is_integral_v<T>) field.type = (std::is_signed_v<T> ? MQ_I8 : MQ_U8) + width;
        else if constexpr (std::is_floating_point_v<T>) field.type = sizeof(T) == 4 ? MQ_F32 : MQ_F64;
        else if constexpr (std::is_same_v<T, const char *>) field.type = MQ_TEXT;
        else if constexpr (std::is_same_v<T, Entity>) field.type = MQ_ENTITY;
        else if constexpr (std::is_same_v<T, Color>) field.type = MQ_COLOR;
        else if constexpr (std::is_same_v<T, Quat>) field.type = MQ_QUAT;
        else if constexpr (std::is_array_v<T>) describe_items<std::remove_extent_t<T>>(field), field.count = std::extent_v<T>;
        else field.type = type<T>();
    }
    template <class T, size_t Count> void describe(mq_field &field, const std::array<T, Count> *) const {
        describe_items<T>(field), field.count = Count;
    }
    template <class T> void describe(mq_field &field, const List<T> *) const {
        describe(field, static_cast<const T *>(nullptr)), refuse_if(field.is_list), field.is_list = true;
    }
    template <mq_type Kind, mq_usage Usage> void describe(mq_field &field, const Asset<Kind, Usage> *) const {
        field.type = Kind, field.usage = Usage;
    }
    template <class T> void describe_items(mq_field &field) const {
        describe(field, static_cast<const T *>(nullptr)), refuse_if(field.is_list || field.count);
    }
    static void refuse_if(bool is_nested) {
        if (is_nested) throw Error(MQ_INVALID, "a field nests arrays or lists; declare the inner one as a part");
    }

    template <class T> void add_fields(std::vector<mq_field> &, const T &) const {}
    template <class T, class Owner, class Member, class... Rest>
    void add_fields(std::vector<mq_field> &fields, const T &sample, Named name, Member Owner::*member, Rest... rest) const {
        mq_field field{};
        field.name = name.name, field.was = name.former, field.doc = name.about, field.is_transient = name.is_transient;
        field.size = sizeof(Member);
        field.offset = static_cast<size_t>(reinterpret_cast<const char *>(&(sample.*member)) - reinterpret_cast<const char *>(&sample));
        describe(field, &(sample.*member)), fields.push_back(field), add_fields(fields, sample, rest...);
    }

    template <class T, class... Fields> void declare(mq_role role, Named name, Fields... all) {
        static_assert(std::is_trivially_copyable_v<T>, "use const char * for text, and mq::List for lists");
        static_assert(alignof(T) <= 16, "a component is aligned to at most 16");
        const T sample{};
        std::vector<mq_field> fields;
        add_fields(fields, sample, all...);
        mq_struct raw{};
        raw.name = name.name, raw.was = name.former, raw.doc = name.about, raw.is_transient = name.is_transient;
        raw.role = role, raw.size = detail::size_of<T>, raw.defaults = &sample;
        raw.fields = fields.data(), raw.field_count = fields.size();
        types_[&detail::key_of<T>] = detail::one<mq_type>(mq_declare, id_, &raw);
    }
};

} // namespace mq

#endif
