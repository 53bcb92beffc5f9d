// Shows the model or the response, with the buttons that load, step and remove it.
#pragma once

#include "plugins/core/folders.hpp"
#include "plugins/juce/look.hpp"
#include "plugins/juce/processor.hpp"

namespace sincline::plugin {

class FileCard final : public juce::Component, public juce::SettableTooltipClient {
public:
    FileCard(PluginProcessor& processor, Slot slot)
        : processor_{processor}, slot_{slot}, noun_{slot == Slot::model ? "model" : "response"} {
        Instance& instance = processor.instance();
        adopt(previous_, "Previous ", [&] { return instance.step(slot_, false); });
        adopt(next_, "Next ", [&] { return instance.step(slot_, true); });
        adopt(load_, "Load ", [this] { return choose(), false; });
        adopt(remove_, "Remove ", [&] { return instance.clear(slot_); });
        previous_.icon = chevron({}, 3);
        next_.icon = chevron({}, 1);
        for (const float side : {-4.0F, 4.0F}) {
            remove_.icon.startNewSubPath(side, -4);
            remove_.icon.lineTo(-side, 4);
        }
        load_.setButtonText("Load");
        setTitle(caption());
    }

    void show(const LoadedFiles& files) {
        if (files_ == files) return;
        files_ = files;
        title_ = juce_text(title_of(files, slot_));
        details_ = juce_text(details_of(files, slot_));
        for (auto* button : {&previous_, &next_, &remove_}) button->setEnabled(is_loaded());
        setTooltip(juce_text(files.path(slot_)));
        setDescription(title_);
        repaint();
    }

    /// Whether files that are being dragged would land here.
    void set_awaited(bool awaited) {
        awaited_ = awaited;
        repaint();
    }

private:
    struct IconButton final : juce::TextButton {
        void paintButton(juce::Graphics& g, bool hovered, bool pressed) override {
            TextButton::paintButton(g, hovered, pressed);
            g.addTransform(
                juce::AffineTransform::translation(getWidth() / 2.0F, getHeight() / 2.0F));
            draw_stroke(g, icon, colours::text.withAlpha(isEnabled() ? 0.9F : 0.25F), 1.6F);
        }

        juce::Path icon;
    };

    [[nodiscard]] bool is_loaded() const { return details_.isNotEmpty(); }

    [[nodiscard]] const char* caption() const {
        return slot_ == Slot::model ? "Amp model" : "Impulse response";
    }

    template <class Action>
    void adopt(IconButton& button, const char* verb, Action action) {
        button.setTitle(verb + noun_);
        button.setTooltip(verb + noun_);
        button.onClick = [this, action] { processor_.files_changed(action()); };
        addAndMakeVisible(button);
    }

    void choose() {
        juce::StringArray patterns;
        for (const std::string& extension : extensions_for(slot_)) {
            patterns.add("*" + juce_text(extension));
            patterns.add("*" + juce_text(extension).toUpperCase());
        }
        juce::File start{juce_text(locate(files_.value_or(LoadedFiles{}), slot_))};
        if (!start.exists()) start = juce::File::getSpecialLocation(juce::File::userHomeDirectory);
        chooser_.emplace("Load " + noun_, start, patterns.joinIntoString(";"));
        chooser_->launchAsync(
            juce::FileBrowserComponent::openMode | juce::FileBrowserComponent::canSelectFiles,
            [this](const juce::FileChooser& chooser) {
                const std::string path = chooser.getResult().getFullPathName().toStdString();
                if (!path.empty())
                    processor_.files_changed(processor_.instance().load(slot_, path));
            });
    }

    void paint(juce::Graphics& g) override {
        Box box = getLocalBounds().toFloat();
        draw_panel(g, box, colours::panel, awaited_ ? colours::output : colours::control);
        box.reduce(16, 10);
        draw_caption(g, caption(), box.removeFromTop(22));
        const Box title = box.removeFromTop(28);
        box.removeFromRight(120);  // for the switch
        if (is_loaded()) {
            draw_text(g, title_, title, font_of(17, true), colours::text);
            draw_text(g, details_, box, font_of(12), colours::quiet);
        } else {
            draw_text(g, "No " + noun_, title, font_of(17), colours::quiet);
            draw_text(
                g, slot_ == Slot::model ? "Drop a .nam file here" : "Drop a cabinet or a room here",
                box, font_of(12), colours::quiet);
        }
    }

    void resized() override {
        auto row = getLocalBounds().reduced(10, 8).removeFromTop(26);
        for (auto* button : {&remove_, &load_, &next_, &previous_}) {
            button->setBounds(row.removeFromRight(button == &load_ ? 58 : 28));
            row.removeFromRight(4);
        }
    }

    PluginProcessor& processor_;
    Slot slot_;
    juce::String noun_, title_, details_;
    std::optional<LoadedFiles> files_;
    bool awaited_ = false;
    IconButton previous_, next_, load_, remove_;
    std::optional<juce::FileChooser> chooser_;
};

}  // namespace sincline::plugin
