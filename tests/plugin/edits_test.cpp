// Presets, A/B and undo.
#include "plugins/core/folders.hpp"
#include "tests/plugin/support.hpp"

#include <gmock/gmock.h>

namespace sincline::test {
namespace {

using testing::HasSubstr;

std::string contents(const std::string& path) {
    std::ifstream file{path, std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
}

float value(Host& host, Id id) {
    return host.instance.parameters().get(id);
}

TEST(PluginPresets, OneCarriesItsFilesAndLeavesThePlayersSetupAlone) {
    const Folder folder;
    const std::string path = folder.path() + "/Lead è.sincline";
    Host maker;
    set_up_rig(maker);
    const auto sound = maker.render(noise(2, 3000));
    maker.set(Id::input, "Right");
    maker.set(Id::tuner, "On");
    ASSERT_TRUE(maker.instance.save_preset(path));
    EXPECT_THAT(contents(path), testing::Not(HasSubstr("sincline-"))) << "it names no folder";

    for (const std::string& preset :
         {path, std::string{SINCLINE_SOURCE_DIR "/tests/fixtures/preset-v3.sincline"}}) {
        Host player;
        player.set(Id::backend, "CPU");
        player.set(Id::tuner_reference, 432);
        player.set(Id::model_size, 10);
        ASSERT_TRUE(player.instance.load(Slot::preset, preset));
        EXPECT_LT(error_db(player.render(noise(2, 3000)), sound), -120);
        EXPECT_EQ(value(player, Id::backend), choice(Id::backend, "CPU"));
        EXPECT_EQ(value(player, Id::tuner_reference), 432);
        EXPECT_EQ(value(player, Id::model_size), 100);
    }

    Host project;
    ASSERT_TRUE(project.instance.restore(maker.instance.save()));
    EXPECT_EQ(label_of(project.instance.state(), Slot::preset).title, "Lead è");
    EXPECT_EQ(folder_of(project.instance.state(), Slot::preset), folder.path());
}

TEST(PluginPresets, ABadOneAndAFailedSaveAreNamedAndLoseNothing) {
    const Folder folder;
    Host host;
    set_up_rig(host);
    const std::string good = folder.path() + "/good.sincline";
    ASSERT_TRUE(host.instance.save_preset(good));
    const std::string before = host.instance.save(), bytes = contents(good);
    for (const auto& [text, cause] : {std::pair{bytes.substr(0, 900), "it is damaged"},
                                      {model_text(), "it is damaged, or not Sincline's"},
                                      {"", "it is damaged, or not Sincline's"}}) {
        EXPECT_FALSE(host.instance.load(Slot::preset, folder.write("bad.sincline", text)));
        EXPECT_EQ(host.instance.status().trouble,
                  std::string{"bad.sincline was not loaded: "} + cause);
    }
    EXPECT_FALSE(host.instance.save_preset(folder.path() + "/gone/a.sincline"));
    EXPECT_THAT(host.instance.status().trouble, testing::StartsWith("a.sincline was not saved: "));
    EXPECT_EQ(host.instance.save(), before);
}

TEST(PluginPresets, TheArrowsBeginInTheUsersOwnFolder) {
    Host maker, host;
    EXPECT_FALSE(host.instance.step(Slot::preset, true));
    const std::string folder = folder_of(maker.instance.state(), Slot::preset);
    std::filesystem::create_directories(folder);
    for (const int bass : {1, 2, 10}) {
        maker.set(Id::bass, bass);
        ASSERT_TRUE(maker.instance.save_preset(folder + "/" + std::to_string(bass) + ".sincline"));
    }
    for (const int bass : {1, 2, 10, 1}) {
        ASSERT_TRUE(host.instance.step(Slot::preset, true));
        EXPECT_EQ(value(host, Id::bass), bass);
    }
    EXPECT_TRUE(host.instance.clear(Slot::preset));
    EXPECT_EQ(host.instance.state(), plugin::State{});
}

TEST(PluginPresets, AProjectFindsItsOwnAmongThoseOfOneName) {
    const Folder gig, studio;
    for (const Folder* folder : {&gig, &studio})
        ASSERT_TRUE(Host{}.instance.save_preset(folder->path() + "/Clean.sincline"));
    for (const Folder* folder : {&gig, &studio}) {
        Host host, reopened;
        ASSERT_TRUE(host.instance.load(Slot::preset, folder->path() + "/Clean.sincline"));
        EXPECT_THAT(host.instance.save(), testing::Not(HasSubstr("sincline-")));
        ASSERT_TRUE(reopened.instance.restore(host.instance.save()));
        EXPECT_EQ(folder_of(reopened.instance.state(), Slot::preset), folder->path());
    }
}

TEST(PluginSides, ASwitchOrAnUndoIsNoLouderThanEitherSide) {
    Host host;
    const auto set_gains = [&](float db) {
        host.instance.begin_edit();
        host.set(Id::input_gain, db), host.set(Id::output_gain, -db);
    };
    set_gains(-20);
    host.instance.switch_side();
    set_gains(20);
    const Audio<float> level{2, 8000, 0.5F};
    host.render(level);
    for (const auto edit : {&plugin::Instance::undo, &plugin::Instance::redo,
                            &plugin::Instance::switch_side, &plugin::Instance::switch_side}) {
        ASSERT_TRUE((host.instance.*edit)());
        EXPECT_LT(error_db(host.play(level, blocks_of(64), true), level), -100);
    }
}

TEST(PluginSides, EachKeepsItsSoundAndAProjectKeepsBoth) {
    Host host;
    set_up_rig(host);
    const auto input = noise(2, 2000);
    const auto a = host.render(input);
    const std::size_t one_side = host.instance.save().size();
    host.instance.switch_side();
    EXPECT_EQ(host.render(input).samples, a.samples);
    EXPECT_LT(host.instance.save().size(), one_side + 2000) << "files are stored once";
    host.load(Slot::amp, model_text(5));
    host.instance.clear(Slot::room);
    host.set(Id::treble, -7);
    const auto b = host.render(input);
    ASSERT_GT(error_db(a, b), -20);

    Host again;
    ASSERT_TRUE(again.instance.restore(host.instance.save()));
    for (Host* each : {&host, &again}) {
        for (const bool is_b : {true, false, true}) {
            EXPECT_EQ(each->instance.status().is_side_b, is_b);
            EXPECT_LT(error_db(each->render(input), is_b ? b : a), -120);
            each->instance.switch_side();
        }
        each->instance.copy_to_other_side();
        each->instance.switch_side();
        EXPECT_LT(error_db(each->render(input), a), -120);
    }
}

TEST(PluginUndo, ItGoesBackAndForthThroughEveryKindOfEdit) {
    const Folder folder;
    const std::string preset = folder.path() + "/a.sincline";
    Host maker, host;
    set_up_rig(maker);
    maker.instance.save_preset(preset);
    const std::vector<std::function<void()>> edits{
        [&] { host.load(Slot::amp, model_text()); },
        [&] { host.instance.begin_edit(), host.set(Id::bass, 3); },
        [&] { host.instance.begin_edit(), host.set(Id::input, "Right"); },
        [&] { host.instance.switch_side(); },
        [&] { host.instance.load(Slot::preset, preset); },
        [&] { host.instance.copy_to_other_side(); },
        [&] { host.instance.clear(Slot::room); },
        [&] { host.instance.clear(Slot::preset); }};
    std::vector states{host.instance.state()};
    EXPECT_FALSE(host.instance.undo());
    for (const auto& edit : edits) edit(), states.push_back(host.instance.state());
    for (std::size_t i = edits.size(); i-- > 0;) {
        host.instance.begin_edit();  // A click that changes nothing.
        ASSERT_TRUE(host.instance.undo());
        EXPECT_TRUE(host.instance.state() == states[i]) << i;
    }
    EXPECT_FALSE(host.instance.undo());
    for (std::size_t i = 1; i < states.size(); ++i) {
        ASSERT_TRUE(host.instance.redo());
        EXPECT_TRUE(host.instance.state() == states[i]) << i;
    }
    EXPECT_FALSE(host.instance.redo());

    host.instance.undo();
    host.set(Id::bypass, "On");
    EXPECT_TRUE(host.instance.status().can_redo) << "Bypass is no edit";
    host.instance.begin_edit();
    host.set(Id::mid, 1);
    EXPECT_FALSE(host.instance.redo());
    EXPECT_TRUE(host.instance.undo());
    EXPECT_EQ(value(host, Id::mid), -6);
    EXPECT_EQ(value(host, Id::bypass), 1);
}

TEST(PluginUndo, NeitherAutomationNorGoingThroughAFolderKeepsItFromTheRig) {
    Host host;
    set_up_rig(host);
    ASSERT_TRUE(host.instance.restore(host.instance.save()));
    const plugin::LoadedFiles own = host.instance.state().files;
    host.instance.clear(Slot::amp);
    for (int file = 0; file < 60; ++file) host.load(Slot::room, cabinet(1, 1 + file));
    for (const float automated : {10.0F, 20.0F}) {
        host.set(Id::mix, automated);
        EXPECT_TRUE(host.instance.undo());
    }
    EXPECT_TRUE(host.instance.state().files == own);
    host.set(Id::mix, 30);
    EXPECT_TRUE(host.instance.redo() && host.instance.redo());
    EXPECT_EQ(host.instance.state().files.response(Slot::room)->frames(), 60);
}

TEST(PluginUndo, ItKeepsTheLastFiftySteps) {
    Host host;
    for (int mix = 0; mix < 80; ++mix) host.instance.begin_edit(), host.set(Id::mix, mix);
    while (host.instance.undo()) continue;
    EXPECT_EQ(value(host, Id::mix), 29);
}

}  // namespace
}  // namespace sincline::test
