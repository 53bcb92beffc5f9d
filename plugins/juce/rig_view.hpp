// The rig, from left to right as the sound flows.
#pragma once

#include "plugins/juce/displays.hpp"
#include "plugins/juce/file_card.hpp"

namespace sincline::plugin {

using Area = juce::Rectangle<int>;

/// One part of the rig, under its name.
class Section : public Group {
public:
    /// Whether files that are being dragged would land here.
    void set_awaited(bool awaited) {
        if (std::exchange(awaited_, awaited) != awaited) repaint();
    }

protected:
    static constexpr int knob_height = 88, card_height = 116, padding = 10;

    Section(const juce::String& name, juce::Colour accent) {
        setTitle(name + " section");
        setName(name);
        setColour(accent_id, accent);
        setFocusContainerType(FocusContainerType::focusContainer);
    }

    [[nodiscard]] Area body() const { return getLocalBounds().reduced(padding).withTrimmedTop(28); }
    [[nodiscard]] Area power_area() const { return {getWidth() - 33, 6, 26, 26}; }

    /// Whether it does anything to the sound.
    [[nodiscard]] bool is_live() const noexcept { return is_live_; }
    void set_live(bool live) {
        if (std::exchange(is_live_, live) != live) repaint();
    }

    void paint(juce::Graphics& g) override {
        const Box box = getLocalBounds().toFloat();
        draw_raised(g, box, colours::panel);
        g.setColour(accent_of(*this));
        if (awaited_) g.drawRoundedRectangle(box.reduced(1), 8, 2);
        draw_caption(g, getName(), box.withHeight(38).reduced(padding + 2, 0),
                     juce::Justification::left, is_live_ ? accent_of(*this) : colours::quiet);
    }

private:
    bool is_live_ = true, awaited_ = false;
};

class InputSection final : public Section {
public:
    explicit InputSection(PluginProcessor& processor)
        : Section{"Input", colours::input},
          tap_{processor.instance().scope().input},
          source_{processor, Id::input, ""},
          gain_{processor, Id::input_gain, "Gain"} {
        add({&source_, &meter_, &gain_});
    }

    void update(const Status& status, double seconds) override {
        Section::update(status, seconds);
        meter_.update(tap_, seconds);
    }

    void choose(Input input) { source_.set_at_once(static_cast<float>(input)); }

private:
    void resized() override {
        Area box = body();
        source_.setBounds(box.removeFromTop(28));
        gain_.setBounds(box.removeFromBottom(knob_height));
        meter_.setBounds(box.reduced(0, padding));
    }

    Tap& tap_;
    List source_;
    Meter meter_{"Input level", colours::input};
    Knob gain_;
};

class GateSection final : public Section {
public:
    explicit GateSection(PluginProcessor& processor)
        : Section{"Gate", colours::input},
          power_{processor, Id::gate, Switch::Style::power},
          threshold_{processor, Id::gate_threshold, "Threshold"},
          release_{processor, Id::gate_release, "Release"} {
        add({&power_, &threshold_, &release_});
    }

    void update(const Status& status, double seconds) override {
        Section::update(status, seconds);
        set_live(status.sound.values.is_on(Id::gate));
    }

private:
    void paint(juce::Graphics& g) override {
        Section::paint(g);
        draw_gate(g, body().withBottom(threshold_.getY() - 2 * padding).toFloat(), is_live());
    }

    void resized() override {
        power_.setBounds(power_area());
        Area box = body().expanded(padding - 2, 0);
        release_.setBounds(box.removeFromBottom(knob_height));
        threshold_.setBounds(box.withTrimmedBottom(2 * padding).removeFromBottom(knob_height));
    }

    Switch power_;
    Knob threshold_, release_;
};

/// One that holds a file, and can be bypassed.
class SlotSection : public Section {
public:
    void update(const Status& status, double seconds) override {
        Section::update(status, seconds);
        set_live(status.sound.files.has(slot_) && status.sound.values.is_on(on_));
    }

protected:
    SlotSection(PluginProcessor& processor, Slot slot, Id on, juce::Colour accent,
                const Browse& open, Switch::Style style = Switch::Style::power)
        : Section{spec_of(on).name, accent},
          slot_{slot},
          on_{on},
          power_{processor, on, style},
          card_{processor, slot, open} {
        add({&power_, &card_});
    }

    [[nodiscard]] Switch& power() noexcept { return power_; }

    /// Places the switch and the card, and returns what is left between them.
    Area lay_out(int height = card_height) {
        power_.setBounds(power_area());
        Area box = body();
        card_.setBounds(box.removeFromBottom(height));
        return box.withTrimmedBottom(height == card_height ? padding : padding / 2);
    }

private:
    Slot slot_;
    Id on_;
    Switch power_;
    FileCard card_;
};

class PedalSection final : public SlotSection {
public:
    PedalSection(PluginProcessor& processor, const Browse& open)
        : SlotSection{processor, Slot::pedal, Id::pedal, colours::pedal, open, Switch::Style::foot},
          level_{processor, Id::pedal_level, "Level"} {
        add({&level_});
    }

private:
    void paint(juce::Graphics& g) override {
        Section::paint(g);
        draw_stompbox(g, box_.toFloat(), is_live());
    }

    void resized() override {
        box_ = lay_out().reduced(8, 4);
        level_.setBounds(box_.withHeight(108).translated(0, 16).reduced(16, 0));
        power().setBounds(box_.withTop(box_.getCentreY() + 20).withHeight(80).reduced(30, 0));
    }

    Knob level_;
    Area box_;
};

class AmpSection final : public SlotSection {
public:
    AmpSection(PluginProcessor& processor, const Browse& open)
        : SlotSection{processor, Slot::amp, Id::amp, colours::output, open},
          bass_{processor, Id::bass},
          mid_{processor, Id::mid},
          treble_{processor, Id::treble},
          oversampling_{processor, Id::oversampling, ""},
          normalize_{processor, Id::normalize, Switch::Style::key} {
        add({&bass_, &mid_, &treble_, &oversampling_, &normalize_});
    }

    void update(const Status& status, double seconds) override {
        SlotSection::update(status, seconds);
        const LoadedFiles& files = status.sound.files;
        normalize_.setEnabled(!files.has(Slot::amp) || files.has(Slot::pedal) ||
                              files.model(Slot::amp)->can_normalize());
    }

private:
    void paint(juce::Graphics& g) override {
        Section::paint(g);
        draw_amp_head(g, head_.toFloat(), is_live());
        draw_caption(g, "Oversampling", oversampling_.getBounds().withLeft(padding + 2).toFloat(),
                     juce::Justification::left, colours::text.withAlpha(0.68F));
    }

    void resized() override {
        head_ = lay_out();
        Area row = head_.removeFromBottom(28);
        normalize_.setBounds(row.removeFromRight(84));
        oversampling_.setBounds(row.withTrimmedRight(padding).removeFromRight(72));
        head_ = head_.withTrimmedBottom(padding + 4).withTop(head_.getY() - 8).reduced(2, 0);
        share_row(faceplate_of(head_.toFloat()).toNearestInt().reduced(10, 5),
                  {&bass_, &mid_, &treble_});
    }

    Knob bass_, mid_, treble_;
    List oversampling_;
    Switch normalize_;
    Area head_;
};

class CabinetSection final : public SlotSection {
public:
    CabinetSection(PluginProcessor& processor, const CabinetIds& ids, const Browse& open)
        : SlotSection{processor, ids.slot, ids.on, colours::cabinet, open},
          level_{processor, ids.level, "Level"},
          pan_{processor, ids.pan, "Pan"},
          invert_{processor, ids.invert, Switch::Style::key, "Invert"} {
        add({&level_, &pan_, &invert_});
    }

private:
    void paint(juce::Graphics& g) override {
        Section::paint(g);
        draw_cabinet(g, speaker_.toFloat(), is_live());
    }

    void resized() override {
        Area box = lay_out(81);
        box.setTop(box.getY() - 2);
        invert_.setBounds(power_area().translated(-60, 0).withWidth(54).reduced(0, 2));
        speaker_ = box.removeFromLeft(76).withSizeKeepingCentre(74, 74);
        share_row(box.withTrimmedLeft(2).withRight(box.getRight() + 4), {&level_, &pan_});
    }

    Knob level_, pan_;
    Switch invert_;
    Area speaker_;
};

class RoomSection final : public SlotSection {
public:
    RoomSection(PluginProcessor& processor, const Browse& open)
        : SlotSection{processor, Slot::room, Id::room, colours::room, open},
          mix_{processor, Id::room_mix} {
        add({&mix_});
    }

    void update(const Status& status, double seconds) override {
        SlotSection::update(status, seconds);
        const auto& room = status.sound.files.response(Slot::room);
        if (std::exchange(room_, room) == room) return;
        decay_ = room ? decay_of(*room, 36) : std::vector<float>{};
        repaint();
    }

private:
    void paint(juce::Graphics& g) override {
        Section::paint(g);
        draw_room(g, picture_.toFloat(), decay_, is_live());
    }

    void resized() override {
        picture_ = lay_out();
        mix_.setBounds(picture_.removeFromBottom(knob_height));
        picture_.removeFromBottom(padding);
    }

    Knob mix_;
    Area picture_;
    LoadedFiles::Response room_;
    std::vector<float> decay_;
};

class OutputSection final : public Section {
public:
    explicit OutputSection(PluginProcessor& processor)
        : Section{"Output", colours::output},
          tap_{processor.instance().scope().output},
          mix_{processor, Id::mix},
          gain_{processor, Id::output_gain, "Gain"} {
        add({&meter_, &mix_, &gain_});
    }

    void update(const Status& status, double seconds) override {
        Section::update(status, seconds);
        meter_.update(tap_, seconds);
    }

private:
    void resized() override {
        Area box = body();
        gain_.setBounds(box.removeFromBottom(knob_height));
        box.removeFromBottom(2 * padding);
        mix_.setBounds(box.removeFromBottom(knob_height));
        meter_.setBounds(box.withTrimmedBottom(2 * padding));
    }

    Tap& tap_;
    Meter meter_{"Output level", colours::output};
    Knob mix_, gain_;
};

class RigView final : public Group {
public:
    RigView(PluginProcessor& processor, const Browse& open)
        : input_{processor},
          gate_{processor},
          pedal_{processor, open},
          amp_{processor, open},
          cabinet_a_{processor, cabinet_ids[0], open},
          cabinet_b_{processor, cabinet_ids[1], open},
          room_{processor, open},
          output_{processor} {
        add({&input_, &gate_, &pedal_, &amp_, &cabinet_a_, &cabinet_b_, &room_, &output_});
    }

    [[nodiscard]] InputSection& input() noexcept { return input_; }

    /// One of file_slots.
    [[nodiscard]] Section& section(Slot slot) {
        return *std::array<Section*, file_slots.size()>{&pedal_, &amp_, &cabinet_a_, &cabinet_b_,
                                                        &room_}[index_of(slot)];
    }

private:
    static constexpr int gap = 14;

    void paint(juce::Graphics& g) override {
        for (const Component* section : getChildren()) {
            if (section == &output_) continue;
            const juce::Point after{section->getRight() + gap / 2, section->getY() + 19};
            draw_stroke(g, chevron(after.toFloat(), 1), colours::quiet.withAlpha(0.7F), 1.5F);
        }
    }

    void resized() override {
        Area row = getLocalBounds();
        const auto next = [&](int width) {
            const Area column = row.removeFromLeft(width);
            return row.removeFromLeft(gap), column;
        };
        input_.setBounds(next(100));
        gate_.setBounds(next(92));
        pedal_.setBounds(next(164));
        amp_.setBounds(next(290));
        Area cabinets = next(226);
        cabinet_a_.setBounds(cabinets.removeFromTop((getHeight() - 8) / 2));
        cabinet_b_.setBounds(cabinets.withTrimmedTop(8));
        room_.setBounds(next(156));
        output_.setBounds(row);
    }

    InputSection input_;
    GateSection gate_;
    PedalSection pedal_;
    AmpSection amp_;
    CabinetSection cabinet_a_, cabinet_b_;
    RoomSection room_;
    OutputSection output_;
};

}  // namespace sincline::plugin
