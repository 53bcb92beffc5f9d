// The plugin through JUCE's interfaces, as a host treats it. Most of this is for the sanitizers.
#include "plugins/juce/processor.hpp"

#include "tests/plugin/support.hpp"

#include <pluginterfaces/vst/ivsteditcontroller.h>

#include <set>

#ifdef SINCLINE_THREAD_SANITIZER
extern "C" void AnnotateIgnoreWritesBegin(const char* file, int line);
extern "C" void AnnotateIgnoreWritesEnd(const char* file, int line);
#endif

// NOLINTBEGIN(readability-identifier-naming)
// JUCE's own wrappers turn its loop with this.
namespace juce {
#if JUCE_MAJOR_VERSION >= 8
namespace detail {
bool dispatchNextMessageOnSystemQueue(bool);
}
using detail::dispatchNextMessageOnSystemQueue;
#else
bool dispatchNextMessageOnSystemQueue(bool);
#endif
}  // namespace juce

// X11's header defines macros that break GoogleTest's.
extern "C" void* XOpenDisplay(const char*);
extern "C" unsigned long XInternAtom(void*, const char*, int);
// NOLINTEND(readability-identifier-naming)

namespace sincline::test {
namespace {

using plugin::PluginProcessor;
using Editor = std::unique_ptr<juce::AudioProcessorEditor>;

#ifdef SINCLINE_THREAD_SANITIZER
/// JUCE is not instrumented, so how it waits for its timer's thread to end would look like a race.
struct Juce {
    Juce() { juce::initialiseJuce_GUI(); }
    ~Juce() {
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
        juce::shutdownJuce_GUI();
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    }
};
#else
using Juce = juce::ScopedJuceInitialiser_GUI;
#endif

class PluginInJuce : public testing::Test {
protected:
    /// JUCE counts on names that a window manager would have made.
    static void SetUpTestSuite() {
        static void* const display = XOpenDisplay(nullptr);
        if (display == nullptr) return;
        for (const char* name :
             {"WM_PROTOCOLS", "_NET_WM_WINDOW_TYPE", "_NET_WM_STATE", "WM_STATE"}) {
            XInternAtom(display, name, 0);
        }
    }

    PluginInJuce() {
        PluginProcessor source;
        load_files(source.instance());
        source.getStateInformation(state_);
    }

    void restore(PluginProcessor& processor) const {
        processor.setStateInformation(state_.getData(), static_cast<int>(state_.getSize()));
    }

private:
    Juce juce_;
    juce::MemoryBlock state_;
};

void pump() {
    for (int i = 0; i < 20 && juce::dispatchNextMessageOnSystemQueue(true);) ++i;
}

/// The output for a block of noise.
std::vector<float> play(PluginProcessor& processor, int frames) {
    std::vector<float> samples = noise(2, frames).samples;
    float* planes[] = {samples.data(), samples.data() + frames};
    juce::AudioBuffer<float> audio{planes, 2, frames};
    juce::MidiBuffer midi;
    on_audio_thread([&] { processor.processBlock(audio, midi); });
    return samples;
}

/// In a window, if there is a display.
Editor open(PluginProcessor& processor) {
    Editor editor{processor.createEditorIfNeeded()};
    editor->setVisible(true);
    if (!juce::Desktop::getInstance().isHeadless()) editor->addToDesktop(0);
    return editor;
}

void close(PluginProcessor& processor, Editor editor) {
    processor.editorBeingDeleted(editor.get());
}

template <class Widget = juce::Component>
Widget* find(juce::Component& parent, const juce::String& title) {
    if (parent.getTitle() == title) return dynamic_cast<Widget*>(&parent);
    for (juce::Component* child : parent.getChildren()) {
        if (auto* found = find<Widget>(*child, title)) return found;
    }
    return nullptr;
}

/// Turns JUCE's loop until the condition holds.
template <class Condition>
bool shown(Condition condition) {
    return soon([&] { return pump(), condition(); });
}

TEST_F(PluginInJuce, ThirtyTwoInstancesPlayAlike) {
    std::vector<PluginProcessor> processors(32);
    for (PluginProcessor& processor : processors) {
        restore(processor);
        processor.prepareToPlay(44'100, 128);
    }
    for (int block = 0; block < 8; ++block) {
        const std::vector<float> first = play(processors.front(), 128);
        for (PluginProcessor& processor : std::span{processors}.subspan(1)) {
            ASSERT_EQ(play(processor, 128), first);
        }
        if (block == 7) {
            EXPECT_GT(std::ranges::max(first) - std::ranges::min(first), 0.01);
        }
    }
}

TEST_F(PluginInJuce, TwoHundredCyclesOfLoadPrepareAndUnload) {
    PluginProcessor other;  // keeps the filters' tables, as another track would
    restore(other);
    other.prepareToPlay(44'100, 64);
    for (int cycle = 0; cycle < 200; ++cycle) {
        PluginProcessor processor;
        if (cycle % 2 == 0) restore(processor);
        processor.prepareToPlay(44'100, 64);
        if (cycle % 2 == 1) restore(processor);
        ASSERT_EQ(processor.getLatencySamples(), other.getLatencySamples());
        ASSERT_GT(processor.getLatencySamples(), 0);
        play(processor, 64);
        // It may go while a renderer is being prepared, and with or without a release.
        if (cycle % 3 == 0) processor.instance().clear(Slot::cabinet_a);
        if (cycle % 5 != 0) processor.releaseResources();
    }
}

TEST_F(PluginInJuce, ParametersAreThrownAboutAndTheEditorComesAndGoesWhileAudioRuns) {
    PluginProcessor processor;
    restore(processor);
    processor.prepareToPlay(48'000, 256);
    const auto throw_one = [&](std::mt19937& random, auto set) {
        auto& parameter = processor.parameter(static_cast<Id>(random() % plugin::parameter_count));
        set(parameter, std::uniform_real_distribution<float>{}(random));
    };
    std::atomic<int> blocks{0};
    std::jthread audio{[&](const std::stop_token& stop) {
        for (std::mt19937 random{1}; !stop.stop_requested(); ++blocks) {
            if (blocks % 16 == 0) {
                throw_one(random, [](auto& parameter, float share) {
                    on_audio_thread([&] { parameter.setValue(share); });
                });
            }
            if (blocks % 301 == 0) on_audio_thread([&] { processor.reset(); });
            const std::vector<float> output = play(processor, static_cast<int>(random() % 400));
            ASSERT_TRUE(std::ranges::all_of(output, [](float x) { return std::isfinite(x); }));
            std::this_thread::sleep_for(std::chrono::microseconds{200});
        }
    }};

    std::mt19937 random{2};
    std::set<Frames> latencies;
    for (int round = 0; round < 6 || (latencies.size() < 4 && round < 100); ++round) {
        Editor editor = open(processor);
        editor->setSize(868 + 62 * (round % 6), 490 + 35 * (round % 6));
        for (int i = 0; i < 8; ++i) {
            throw_one(random,
                      [](auto& parameter, float share) { parameter.setValueNotifyingHost(share); });
            ASSERT_TRUE(shown([&, until = blocks + 10] { return blocks > until; }));
            latencies.insert(processor.instance().latency_frames());
        }
        EXPECT_TRUE(editor->createComponentSnapshot(editor->getLocalBounds()).isValid());
        juce::MemoryBlock saved;
        processor.getStateInformation(saved);
        if (round % 3 == 0) processor.instance().clear(round % 2 ? Slot::amp : Slot::cabinet_a);
        if (round % 3 == 2) restore(processor);
        close(processor, std::move(editor));
    }
    EXPECT_GE(latencies.size(), 4U) << "no renderers were swapped";
}

TEST_F(PluginInJuce, ALatencyThatChangesReachesTheHost) {
    struct Listener : juce::AudioProcessorListener {
        void audioProcessorParameterChanged(juce::AudioProcessor*, int, float) override {}
        void audioProcessorChanged(juce::AudioProcessor* from, const ChangeDetails& what) override {
            if (what.latencyChanged) latency = from->getLatencySamples();
        }
        std::atomic<int> latency{0};
    } host;
    PluginProcessor processor;
    processor.addListener(&host);
    processor.prepareToPlay(48'000, 64);
    auto& rate = processor.parameter(Id::rate);
    rate.setValue(rate.getValueForText("16 kHz"));
    ASSERT_TRUE(soon([&] { return host.latency > 0; }));
    EXPECT_EQ(host.latency, processor.instance().latency_frames());
}

/// Counts what a VST3 host would see.
class Handler final : public Steinberg::Vst::IComponentHandler {
public:
    using Result = Steinberg::tresult;
    using Parameter = Steinberg::Vst::ParamID;

    Result queryInterface(const Steinberg::TUID, void**) override {
        return Steinberg::kNoInterface;
    }
    Steinberg::uint32 addRef() override { return ++references; }
    Steinberg::uint32 release() override { return --references; }
    Result beginEdit(Parameter) override { return Steinberg::kResultOk; }
    Result performEdit(Parameter, double) override { return Steinberg::kResultOk; }
    Result endEdit(Parameter) override { return Steinberg::kResultOk; }
    Result restartComponent(Steinberg::int32) override { return ++restarts, Steinberg::kResultOk; }

    std::atomic<int> references{0}, restarts{0};
};

TEST_F(PluginInJuce, TheHostsHandlerIsHeldUntilItIsReplacedOrThePluginGoes) {
    Handler first, second;
    {
        PluginProcessor processor;
        processor.setIComponentHandler(&first);
        EXPECT_EQ(first.references, 1);
        processor.setIComponentHandler(&second);
        EXPECT_EQ(first.references, 0);
        EXPECT_EQ(second.references, 1);
    }
    EXPECT_EQ(second.references, 0);
}

TEST_F(PluginInJuce, ABounceNeverCallsTheHostFromItsCallback) {
    // JUCE's wrapper is such a listener, and may restart the plugin on the spot.
    struct Listener : juce::AudioProcessorListener {
        void audioProcessorParameterChanged(juce::AudioProcessor*, int, float) override {}
        void audioProcessorChanged(juce::AudioProcessor*, const ChangeDetails&) override {
            ++(std::this_thread::get_id() == renderer ? at_once : later);
        }
        std::thread::id renderer;
        std::atomic<int> at_once{0}, later{0};
    } wrapper;
    Handler handler;
    PluginProcessor processor;
    processor.addListener(&wrapper);
    // As in pedalboard, the host has one thread, and it is not JUCE's.
    std::jthread{[&] {
        wrapper.renderer = std::this_thread::get_id();
        processor.setIComponentHandler(&handler);
        processor.setNonRealtime(true);
        processor.prepareToPlay(48'000, 64);
        juce::AudioBuffer<float> audio{2, 64};
        juce::MidiBuffer midi;
        audio.clear();
        processor.instance().parameters().set(Id::rate, choice(Id::rate, "16 kHz"));
        processor.processBlock(audio, midi);
        EXPECT_EQ(handler.restarts, 0);
        EXPECT_EQ(wrapper.at_once, 0);
        EXPECT_TRUE(soon([&] { return wrapper.later > 0; }));
        processor.prepareToPlay(48'000, 64);
        EXPECT_EQ(handler.restarts, 1);
    }}.join();
}

TEST_F(PluginInJuce, NormalizingCanBeSwitchedBeforeAFileIsLoaded) {
    PluginProcessor processor;
    Editor editor = open(processor);
    for (const Id id : {Id::normalize, Id::normalize_response}) {
        const plugin::ParameterSpec& spec = plugin::spec_of(id);
        juce::Component* control = find(*editor, spec.name);
        ASSERT_TRUE(control->isEnabled()) << spec.name;
        control->keyPressed(juce::KeyPress{juce::KeyPress::returnKey});
        EXPECT_TRUE(
            shown([&] { return processor.instance().parameters().get(id) != spec.initial; }));
    }
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, TheEditorSwitchesToTheInputThatHasSound) {
    PluginProcessor processor;
    load_files(processor.instance());
    processor.prepareToPlay(48'000, 64);
    Editor editor = open(processor);
    auto* offer = find<juce::Button>(*editor, "Switch Input");
    EXPECT_FALSE(offer->isVisible());
    std::array<float, 64> left{}, right{0.5F};
    processor.instance().process(std::array{left.data(), right.data()}.data(), 64, {});
    ASSERT_TRUE(shown([&] { return offer->isVisible(); }));
    offer->triggerClick();
    EXPECT_TRUE(shown([&] { return !offer->isVisible(); }));
    EXPECT_EQ(processor.instance().parameters().get(Id::input), choice(Id::input, "Right"));
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, ItTakesMonoStereoAndMonoToStereo) {
    for (int inputs = 0; inputs < 4; ++inputs) {
        for (int outputs = 0; outputs < 4; ++outputs) {
            const auto bus = juce::AudioChannelSet::canonicalChannelSet;
            EXPECT_EQ(PluginProcessor{}.checkBusesLayoutSupported({{bus(inputs)}, {bus(outputs)}}),
                      inputs >= 1 && inputs <= outputs && outputs <= 2);
        }
    }
}

TEST_F(PluginInJuce, EachControlHasANameAndAnswersTheKeyboard) {
    PluginProcessor processor;
    const Folder folder;
    std::string model = sized_model_text();
    model.insert(1, R"("metadata": {"loudness": -9},)");
    processor.instance().load(Slot::amp, folder.write("a.nam", model));
    processor.instance().load(Slot::cabinet_a, folder.write("a.wav", wav_bytes(cabinet())));
    Editor editor = open(processor);
    const plugin::Parameters& values = processor.instance().parameters();
    for (const auto& spec : plugin::parameter_specs()) {
        juce::Component* control = find(*editor, spec.name);
        ASSERT_NE(control, nullptr) << spec.name;
        EXPECT_TRUE(control->getWantsKeyboardFocus());
        const bool is_switch = processor.parameter(spec.id).isBoolean();
        control->keyPressed(
            juce::KeyPress{is_switch ? juce::KeyPress::returnKey : juce::KeyPress::downKey});
        ASSERT_TRUE(shown([&] { return values.get(spec.id) != spec.initial; })) << spec.name;
    }
    auto* gain = find<juce::Slider>(*editor, "Input Gain");
    processor.parameter(Id::input_gain).setValue(0.75F);
    EXPECT_TRUE(shown([&] { return gain->getTextFromValue(gain->getValue()) == "+12.0 dB"; }));
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, TheEditorLoadsStepsAndShowsErrors) {
    PluginProcessor processor;
    const Folder folder;
    Editor editor = open(processor);
    const auto says = [&](const char* part, const char* text) {
        return shown([&] { return find(*editor, part)->getDescription().contains(text); });
    };
    auto& target = dynamic_cast<juce::FileDragAndDropTarget&>(*editor);
    folder.write("Lead.nam", model_text(2));
    target.filesDropped({folder.write("Hall.WAV", wav_bytes(cabinet())).c_str(),
                         folder.write("Clean.nam", model_text()).c_str()},
                        0, 0);
    EXPECT_TRUE(says("Loaded amp", "Clean"));
    EXPECT_TRUE(says("Loaded cabinet A", "Hall"));
    find<juce::Button>(*editor, "Next amp")->triggerClick();
    EXPECT_TRUE(says("Loaded amp", "Lead"));
    target.filesDropped({folder.write("notes.txt", "Turn it up to eleven.").c_str()}, 0, 0);
    EXPECT_TRUE(says("Status", "notes.txt was not loaded: it is not audio"));
    find<juce::Button>(*editor, "Remove cabinet A")->triggerClick();
    EXPECT_TRUE(shown(
        [&] { return !processor.instance().status().sound.files.response(Slot::cabinet_a); }));

    editor->setSize(1860, 1050);
    close(processor, std::move(editor));
    editor = open(processor);
    EXPECT_EQ(editor->getWidth(), 1860);
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, AFileGoesToTheSlotThatItIsDroppedOn) {
    PluginProcessor processor;
    const Folder folder;
    Editor editor = open(processor);
    editor->setSize(868, 490);
    const auto drop = [&](const char* section, const std::string& path) {
        juce::Component* part = find(*editor, section);
        const auto at = editor->getLocalPoint(part, part->getLocalBounds().getCentre());
        dynamic_cast<juce::FileDragAndDropTarget&>(*editor).filesDropped({path.c_str()}, at.x,
                                                                         at.y);
    };
    drop("Pedal section", folder.write("Fuzz.nam", model_text_with(R"("name": "Big Fuzz",
        "gear_make": "Acme", "gear_model": "Mk II", "modeled_by": "Café Tones")")));
    drop("Room section", folder.write("Hall.wav", wav_bytes(cabinet())));
    drop("Cabinet B section", folder.write("Edge.wav", wav_bytes(cabinet())));
    drop("Room section", folder.write("Lead.nam", model_text()));
    std::string names;
    for (const Slot slot : plugin::file_slots)
        names += processor.instance().state().name(slot) + "|";
    EXPECT_EQ(names, "Fuzz.nam|Lead.nam||Edge.wav|Hall.wav|");
    EXPECT_TRUE(shown([&] {
        return find(*editor, "Loaded pedal")
            ->getDescription()
            .startsWith(plugin::juce_text("Big Fuzz\nAcme Mk II\nby Café Tones\n"));
    }));
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, ASlotListsItsFolderAndSearchesIt) {
    PluginProcessor processor;
    const Folder folder;
    for (const char* name : {"Lead 10.nam", "lead 2.nam", "Clean.nam", "Lead 1.wav"})
        folder.write(name, model_text());
    processor.instance().load(Slot::amp, folder.write("Crunch.nam", model_text()));
    Editor editor = open(processor);
    juce::Component* browser = find(*editor, "Folder");
    auto* list = find<juce::ListBox>(*editor, "Files");
    auto* search = find<juce::TextEditor>(*editor, "Search");
    auto& names = dynamic_cast<juce::ListBoxModel&>(*browser);
    const auto rows = [&] {
        juce::StringArray all;
        for (int row = 0; row < names.getNumRows(); ++row) all.add(names.getNameForRow(row));
        return all.joinIntoString("|");
    };
    // An empty slot lists the folder that such a file last came from.
    for (const auto& [button, selected] : {std::pair{"Load amp", 1}, {"Load pedal", -1}}) {
        browser->keyPressed(juce::KeyPress{juce::KeyPress::escapeKey});
        ASSERT_FALSE(browser->isVisible());
        find<juce::Button>(*editor, button)->triggerClick();
        ASSERT_TRUE(shown([&] { return browser->isVisible(); }));
        EXPECT_EQ(rows(), "Clean|Crunch|lead 2|Lead 10");
        EXPECT_EQ(list->getSelectedRow(), selected);
    }
    search->insertTextAtCaret("1  LEAD");
    ASSERT_TRUE(shown([&] { return rows() == "Lead 10"; }));
    list->keyPressed(juce::KeyPress{juce::KeyPress::downKey});
    EXPECT_EQ(processor.instance().state().name(Slot::pedal), "Lead 10.nam");
    EXPECT_EQ(processor.instance().state().name(Slot::amp), "Crunch.nam");
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, UndoTakesBackAKnobAndTellsTheHost) {
    struct Listener : juce::AudioProcessorListener {
        void audioProcessorParameterChanged(juce::AudioProcessor*, int index,
                                            float share) override {
            told = {index, share};
        }
        void audioProcessorChanged(juce::AudioProcessor*, const ChangeDetails&) override {}
        std::pair<int, float> told;
    } host;
    PluginProcessor processor;
    processor.addListener(&host);
    Editor editor = open(processor);
    auto* undo = find<juce::Button>(*editor, "Undo");
    EXPECT_FALSE(undo->isEnabled());
    find(*editor, "Treble")->keyPressed(juce::KeyPress{juce::KeyPress::upKey});
    ASSERT_TRUE(shown([&] { return undo->isEnabled(); }));
    EXPECT_TRUE(editor->keyPressed({'z', juce::ModifierKeys::commandModifier, 0}));
    EXPECT_EQ(host.told, std::pair(static_cast<int>(Id::treble), 0.5F));
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, TheTunerShowsTheNoteThatIsPlayed) {
    PluginProcessor processor;
    processor.prepareToPlay(48'000, 512);
    processor.instance().parameters().set(Id::tuner, 1);
    processor.instance().parameters().set(Id::tuner_reference, 432);
    Editor editor = open(processor);
    EXPECT_TRUE(shown([&] {
        Audio<float> left{1, 16'000}, right = tone(108 * std::exp2(-7.0 / 1200), 48'000, 16'000, 1);
        processor.instance().process(std::array{left.samples.data(), right.samples.data()}.data(),
                                     16'000, {});
        return find(*editor, "Pitch")->getDescription() == "A2, -7.0 cents";
    }));
    close(processor, std::move(editor));
}

TEST_F(PluginInJuce, AProgramChangeLoadsThatPresetWithNoGap) {
    const Folder folder;
    PluginProcessor processor;
    for (const float gain : {-2.0F, -1.0F}) {
        processor.instance().parameters().set(Id::output_gain, gain);
        processor.instance().save_preset(folder.path() + (gain < -1 ? "/10" : "/9") + ".sincline");
        processor.instance().load(Slot::cabinet_a,
                                  folder.write("a.wav", wav_bytes(Audio<float>{1, 1, 1})));
    }
    processor.prepareToPlay(48'000, 64);
    juce::AudioBuffer<float> audio{2, 64};
    juce::MidiBuffer midi;
    const auto level = [&] {
        for (int c = 0; c < 2; ++c) std::fill_n(audio.getWritePointer(c), 64, 1.0F);
        on_audio_thread([&] { processor.processBlock(audio, midi); });
        midi.clear();
        EXPECT_GT(decibels(audio.findMinMax(0, 0, 64).getStart()), -2.001);
        return decibels(audio.getSample(0, 63));
    };
    for (const std::pair<int, int>& program : {std::pair{1, -2}, {0, -1}}) {
        midi.addEvent(juce::MidiMessage::programChange(5, program.first), 0);
        EXPECT_TRUE(soon([&] { return std::abs(level() - program.second) < 1e-3; }));
    }
    midi.addEvent(juce::MidiMessage::programChange(1, 2), 0);
    level();
    EXPECT_TRUE(soon([&] {
        return processor.instance().status().trouble ==
               "There is no preset 3: the folder has 2 presets";
    }));
}

}  // namespace
}  // namespace sincline::test
