-- Puts each format on a track, sets Rate to 16 kHz, and prints the latencies that Ardour reads.
AudioEngine:set_backend("None (Dummy)", "", "")
local session = create_session(os.getenv("SESSION"), "test", 48000)

local function try(format, set_rate)
  local track = session:new_audio_track(2, 2, nil, 1, format, ARDOUR.PresentationInfo.max_order,
    ARDOUR.TrackMode.Normal, true):front()
  local insert = ARDOUR.LuaAPI.new_plugin(session, "Sincline", ARDOUR.PluginType[format], "")
  track:add_processor_by_index(insert, 0, nil, true)
  sleep(0.3)
  local before = insert:signal_latency()
  set_rate(insert)
  for _ = 1, 400 do
    if insert:signal_latency() == before then sleep(0.05) end
  end
  print("latency", format, before, insert:signal_latency())
end

try("VST3", function(insert) ARDOUR.LuaAPI.set_processor_param(insert, 0, 2 / 11) end)
-- Scripts cannot reach an LV2's properties, so this one goes by a preset.
try("LV2", function(insert)
  local plugin = insert:to_insert():plugin(0)
  plugin:load_preset(plugin:preset_by_label("16 kHz"))
end)
close_session()
