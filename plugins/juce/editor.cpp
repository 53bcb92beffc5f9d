#include "plugins/juce/editor.hpp"

#include "plugins/juce/controls.hpp"
#include "plugins/juce/displays.hpp"
#include "plugins/juce/file_card.hpp"

namespace sincline::plugin {
namespace {

// All is laid out at this size, and scaled as a whole.
constexpr int panel_width = 900, panel_height = 580;
constexpr int least_width = 630, most_width = 2700;
constexpr int margin = 16, gap = 10;

class Panel final : public juce::Component {
public:
    explicit Panel(PluginProcessor& processor)
        : instance_{processor.instance()},
          model_{processor, Slot::model},
          response_{processor, Slot::response},
          bypass_{processor, Id::bypass, "Bypass"},
          normalize_{processor, Id::normalize, "Normalize"},
          normalize_response_{processor, Id::normalize_response, "Normalize"},
          input_gain_{processor, Id::input_gain},
          model_size_{processor, Id::model_size},
          mix_{processor, Id::mix},
          output_gain_{processor, Id::output_gain},
          input_{processor, Id::input},
          oversampling_{processor, Id::oversampling},
          rate_{processor, Id::rate},
          quality_{processor, Id::quality},
          phase_{processor, Id::phase},
          backend_{processor, Id::backend} {
        int order = 0;
        for (Component* part : std::initializer_list<Component*>{
                 &model_, &response_, &input_meter_, &spectra_, &output_meter_, &status_}) {
            addAndMakeVisible(part);
            part->setExplicitFocusOrder(++order);
        }
        for (Control* control : controls()) {
            addAndMakeVisible(control);
            control->setExplicitFocusOrder(++order);
        }
        addChildComponent(other_input_);
        other_input_.setTitle("Switch Input");
        other_input_.setExplicitFocusOrder(++order);
        other_input_.onClick = [this] { input_.set_at_once(static_cast<float>(better_input_)); };
        setOpaque(true);
        setSize(panel_width, panel_height);
    }

    [[nodiscard]] FileCard& card(Slot slot) { return slot == Slot::model ? model_ : response_; }

    void update(double seconds) {
        const Status status = instance_.status();
        model_.show(status.files);
        response_.show(status.files);
        for (Control* control : controls()) control->refresh();
        const AmpInfo* info = status.files.model ? &status.files.model->amp.info() : nullptr;
        model_size_.setEnabled(info != nullptr && !info->size_steps.empty());
        normalize_.setEnabled(info == nullptr || status.files.model->is_measured ||
                              info->loudness_db);
        better_input_ = status.better_input.value_or(better_input_);
        other_input_.setButtonText(better_input_ == Input::left
                                       ? "Only the left input has sound. Play it"
                                       : "Only the right input has sound. Play it");
        other_input_.setVisible(status.better_input.has_value());

        Scope& scope = instance_.scope();
        spectra_.update(scope, status, seconds);
        input_meter_.update(scope.input, seconds);
        output_meter_.update(scope.output, seconds);
        status_.show(status);

        juce::String rates = juce_text(kilohertz(static_cast<double>(status.host_rate)));
        rates = "Host " + rates + ", processing at " +
                juce_text(kilohertz(static_cast<double>(status.rate)));
        if (!status.prepared || status.better_input) rates.clear();
        if (std::exchange(rates_, rates) != rates) repaint(header_);
    }

private:
    [[nodiscard]] std::array<Control*, parameter_count> controls() {
        return {&normalize_, &normalize_response_, &input_gain_, &model_size_,
                &mix_,       &output_gain_,        &input_,      &rate_,
                &quality_,   &oversampling_,       &backend_,    &phase_,
                &bypass_};
    }

    void paint(juce::Graphics& g) override {
        g.fillAll(colours::window);
        for (const auto& panel : {levels_, conversion_}) {
            draw_panel(g, panel.toFloat(), colours::panel, colours::control);
        }
        Box box = header_.toFloat();
        const Box badge = box.removeFromLeft(46).withSizeKeepingCentre(42, 22);
        juce::Path sinc;
        for (int i = -48; i <= 48; ++i) {
            const float t = i / 4.0F + 1e-4F;
            const auto point =
                badge.getRelativePoint(0.5F + i / 96.0F, 0.8F - 0.8F * std::sin(t) / t);
            i == -48 ? sinc.startNewSubPath(point) : sinc.lineTo(point);
        }
        draw_stroke(g, sinc, colours::output, 2);
        draw_text(g, "Sincline", box.withTrimmedLeft(8), font_of(21, true), colours::text);
        draw_text(g, rates_, header_.toFloat(), font_of(12), colours::quiet,
                  juce::Justification::centred);
    }

    void resized() override {
        auto box = getLocalBounds().reduced(margin, 0);
        header_ = box.removeFromTop(56);
        bypass_.setBounds(header_.withLeft(header_.getRight() - 120).reduced(0, 14));
        other_input_.setBounds(header_.withSizeKeepingCentre(300, 28));
        status_.setBounds(box.removeFromBottom(40));

        auto cards = box.removeFromTop(88);
        model_.setBounds(cards.removeFromLeft((cards.getWidth() - gap) / 2));
        response_.setBounds(cards.withTrimmedLeft(gap));
        normalize_.setBounds(model_.getRight() - 134, model_.getBottom() - 34, 124, 26);
        normalize_response_.setBounds(normalize_.getBounds().withRightX(response_.getRight() - 10));

        levels_ = box.removeFromBottom(128);
        conversion_ = levels_.removeFromRight(416);
        levels_.removeFromRight(gap);
        auto row = levels_.reduced(10, 10);
        const int column = row.getWidth() / 4;
        for (Knob* knob : {&input_gain_, &model_size_, &mix_, &output_gain_}) {
            knob->setBounds(row.removeFromLeft(column));
        }
        const std::array lists{&input_, &rate_, &quality_, &oversampling_, &backend_, &phase_};
        for (int i = 0; i < 6; ++i) {
            lists[i]->setBounds(conversion_.getX() + 16 + i % 3 * 132,
                                conversion_.getY() + 10 + i / 3 * 55, 120, 47);
        }

        box.reduce(0, gap);
        input_meter_.setBounds(box.removeFromLeft(46));
        output_meter_.setBounds(box.removeFromRight(46));
        spectra_.setBounds(box.reduced(gap, 0));
    }

    Instance& instance_;
    FileCard model_, response_;
    Switch bypass_, normalize_, normalize_response_;
    Knob input_gain_, model_size_, mix_, output_gain_;
    List input_, oversampling_, rate_, quality_, phase_, backend_;
    juce::TextButton other_input_;
    Input better_input_ = Input::left;
    SpectrumView spectra_;
    Meter input_meter_{"In", colours::input}, output_meter_{"Out", colours::output};
    StatusBar status_;
    juce::Rectangle<int> header_, levels_, conversion_;
    juce::String rates_;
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
        panel_.update(0);
        startTimerHz(30);
    }

    ~Editor() override {
        stopTimer();
        watch(false);
        setLookAndFeel(nullptr);
    }

    bool isInterestedInFileDrag(const juce::StringArray&) override { return true; }
    void fileDragExit(const juce::StringArray&) override { await({}); }
    void fileDragEnter(const juce::StringArray& files, int, int) override { await(files); }

    void filesDropped(const juce::StringArray& files, int, int) override {
        await({});
        for (const Slot slot : {Slot::model, Slot::response}) {
            const juce::String file = first_for(slot, files);
            if (file.isEmpty()) continue;
            const bool loaded = owner_.instance().load(slot, file.toStdString());
            owner_.files_changed(loaded);
            if (!loaded) return;  // The next file would wipe the message.
        }
    }

private:
    static int height_for(int width) { return width * panel_height / panel_width; }

    /// What is no model is tried as a response, so that a wrong file gets an answer.
    static juce::String first_for(Slot slot, const juce::StringArray& files) {
        for (const juce::String& file : files) {
            if (has_extension_for(slot, file.toStdString())) return file;
        }
        const bool unknown = !has_extension_for(Slot::model, files[0].toStdString());
        return slot == Slot::response && files.size() == 1 && unknown ? files[0] : "";
    }

    void await(const juce::StringArray& files) {
        for (const Slot slot : {Slot::model, Slot::response}) {
            panel_.card(slot).set_awaited(first_for(slot, files).isNotEmpty());
        }
    }

    void watch(bool watched) {
        owner_.instance().scope().input.watch(watched);
        owner_.instance().scope().output.watch(watched);
    }

    void timerCallback() override {
        const double now = juce::Time::getMillisecondCounterHiRes();
        panel_.update((now - std::exchange(updated_ms_, now)) / 1000);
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
