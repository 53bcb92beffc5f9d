#include "plugins/juce/editor.hpp"

#include "plugins/juce/browser.hpp"
#include "plugins/juce/rig_view.hpp"
#include "plugins/juce/settings_view.hpp"
#include "plugins/juce/tool_bar.hpp"
#include "plugins/juce/tuner_view.hpp"

namespace sincline::plugin {
namespace {

// All is laid out at this size, and scaled as a whole.
constexpr int panel_width = 1240, panel_height = 700;
constexpr int least_width = panel_width * 7 / 10, most_width = 3 * panel_width;

class Panel final : public Group {
public:
    explicit Panel(PluginProcessor& processor)
        : instance_{processor.instance()},
          dialog_{processor},
          browser_{processor, dialog_},
          tools_{processor, browse(), dialog_},
          rig_{processor, browse()},
          settings_{processor},
          tuner_{processor},
          other_input_{"Switch Input", {}, [this] { rig_.input().choose(better_input_); }} {
        add({&tools_, &rig_, &spectra_, &tuner_, &settings_, &other_input_, &status_, &browser_});
        browser_.setVisible(false);
        other_input_.setToggleState(true, juce::dontSendNotification);
        setOpaque(true);
        setSize(panel_width, panel_height);
    }

    [[nodiscard]] RigView& rig() noexcept { return rig_; }

    void update(const Status& status, double seconds) override {
        const bool is_tuning = status.sound.values.is_on(Id::tuner);
        if (is_tuning && !was_tuning_)
            tools_.settings().setToggleState(false, juce::dontSendNotification);
        was_tuning_ = is_tuning;
        settings_.setVisible(tools_.settings().getToggleState());
        tuner_.setVisible(is_tuning && !settings_.isVisible());
        spectra_.setVisible(!is_tuning && !settings_.isVisible());
        Group::update(status, seconds);
        if (spectra_.isVisible()) spectra_.update(instance_.scope(), status, seconds);
        status_.show(status);

        better_input_ = status.better_input.value_or(better_input_);
        other_input_.setButtonText(better_input_ == Input::left
                                       ? "Only the left input has sound. Play it"
                                       : "Only the right input has sound. Play it");
        other_input_.setVisible(status.better_input.has_value());
    }

private:
    [[nodiscard]] Browse browse() {
        return [this](Slot slot) { browser_.open(slot); };
    }

    void paint(juce::Graphics& g) override { g.fillAll(colours::window); }

    void resized() override {
        auto box = getLocalBounds().reduced(16, 0);
        tools_.setBounds(box.removeFromTop(54));
        status_.setBounds(box.removeFromBottom(32));
        browser_.setBounds(box.expanded(16, 0));
        rig_.setBounds(box.removeFromTop(442));
        box.removeFromTop(10);
        for (Component* view : std::array<Component*, 3>{&spectra_, &tuner_, &settings_})
            view->setBounds(box);
        other_input_.setBounds(box.withHeight(30).withSizeKeepingCentre(300, 30).translated(0, 4));
    }

    Instance& instance_;
    FileDialog dialog_;
    Browser browser_;
    ToolBar tools_;
    RigView rig_;
    SpectrumView spectra_;
    SettingsView settings_;
    TunerView tuner_;
    ActionButton other_input_;
    StatusBar status_;
    Input better_input_ = Input::left;
    bool was_tuning_ = false;
};

class Editor final : public juce::AudioProcessorEditor,
                     public juce::FileDragAndDropTarget,
                     private juce::Timer {
public:
    explicit Editor(PluginProcessor& owner)
        : AudioProcessorEditor{owner}, owner_{owner}, panel_{owner} {
        const int stored = owner.instance().editor_width;
        const int width = stored > 0 ? std::clamp(stored, least_width, most_width) : panel_width;
        addAndMakeVisible(panel_);
        setLookAndFeel(&look_);
        setOpaque(true);
        setSize(width, height_for(width));
        setResizable(true, true);
        setResizeLimits(least_width, height_for(least_width), most_width, height_for(most_width));
        getConstrainer()->setFixedAspectRatio(static_cast<double>(panel_width) / panel_height);
        watch(true);
        panel_.update(owner.instance().status(), 0);
        startTimerHz(30);
    }

    ~Editor() override {
        stopTimer();
        watch(false);
        setLookAndFeel(nullptr);
    }

    bool isInterestedInFileDrag(const juce::StringArray&) override { return true; }
    void fileDragExit(const juce::StringArray&) override { await({}); }
    void fileDragEnter(const juce::StringArray& files, int x, int y) override {
        fileDragMove(files, x, y);
    }
    void fileDragMove(const juce::StringArray& files, int x, int y) override {
        await(places_for(files, {x, y}));
    }

    void filesDropped(const juce::StringArray& files, int x, int y) override {
        await({});
        for (const auto& place : places_for(files, {x, y})) {
            const auto load = [&](Instance& to) { return to.load(place.first, place.second); };
            if (!owner_.edit(load)) return;  // The next file would wipe the message.
        }
    }

    bool keyPressed(const juce::KeyPress& key) override {
        const juce::ModifierKeys held = key.getModifiers();
        if (!held.isCommandDown() || juce::CharacterFunctions::toUpperCase(key.getKeyCode()) != 'Z')
            return false;
        return owner_.edit(held.isShiftDown() ? &Instance::redo : &Instance::undo);
    }

private:
    using Places = std::map<Slot, std::string>;

    static int height_for(int width) { return width * panel_height / panel_width; }

    /// A file goes to the slot under the pointer if it suits that, and else to the usual one.
    Places places_for(const juce::StringArray& files, juce::Point<int> pointer) {
        std::array usual{Slot::amp, Slot::cabinet_a};
        for (const Slot slot : file_slots) {
            const Section& section = panel_.rig().section(slot);
            if (section.getLocalBounds().contains(section.getLocalPoint(this, pointer)))
                usual[holds_model(slot) ? 0 : 1] = slot;
        }
        Places places;
        for (const juce::String& file : files) {
            const std::string path = file.toStdString();
            if (has_extension_for(Slot::preset, path)) return {{Slot::preset, path}};
            for (const Slot slot : usual) {
                if (has_extension_for(slot, path)) places.emplace(slot, path);
            }
        }
        // Any other is tried as a response, so that a wrong file gets an answer.
        if (places.empty() && files.size() == 1) places[usual[1]] = files[0].toStdString();
        return places;
    }

    void await(const Places& places) {
        for (const Slot slot : file_slots) {
            panel_.rig().section(slot).set_awaited(places.contains(slot) ||
                                                   places.contains(Slot::preset));
        }
    }

    void watch(bool watched) {
        owner_.instance().scope().input.watch(watched);
        owner_.instance().scope().output.watch(watched);
    }

    void timerCallback() override {
        const double now = juce::Time::getMillisecondCounterHiRes();
        panel_.update(owner_.instance().status(), (now - std::exchange(updated_ms_, now)) / 1000);
    }

    void paint(juce::Graphics& g) override { g.fillAll(colours::window); }

    void resized() override {
        // Some hosts ignore the shape that is asked for.
        const float scale = std::min(static_cast<float>(getWidth()) / panel_width,
                                     static_cast<float>(getHeight()) / panel_height);
        if (scale > 0) panel_.setTransform(juce::AffineTransform::scale(scale));
        owner_.instance().editor_width = getWidth();
    }

    PluginProcessor& owner_;
    Look look_;
    Panel panel_;
    juce::TooltipWindow tooltips_{&panel_};
    double updated_ms_ = juce::Time::getMillisecondCounterHiRes();
};

}  // namespace

std::unique_ptr<juce::AudioProcessorEditor> make_editor(PluginProcessor& processor) {
    return std::make_unique<Editor>(processor);
}

}  // namespace sincline::plugin
