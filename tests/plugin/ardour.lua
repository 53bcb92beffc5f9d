-- Puts each format on a track, sets Rate to 16 kHz, and prints the latency that Ardour reads.
AudioEngine:set_backend("None (Dummy)", "", "")
local session = create_session(os.getenv("SESSION"), "test", 48000)
local formats = {
  { "VST3", ARDOUR.PluginType.VST3, 2 / 11 },  -- a share of the range
  { "LV2", ARDOUR.PluginType.LV2, 2 },
}
for _, format in ipairs(formats) do
  local track = session:new_audio_track(2, 2, nil, 1, format[1], ARDOUR.PresentationInfo.max_order,
    ARDOUR.TrackMode.Normal, true):front()
  local plugin = ARDOUR.LuaAPI.new_plugin(session, "Sincline", format[2], "")
  track:add_processor_by_index(plugin, 0, nil, true)
  sleep(1)
  local before = plugin:signal_latency()
  ARDOUR.LuaAPI.set_processor_param(plugin, 0, format[3])
  for _ = 1, 200 do
    if plugin:signal_latency() == before then sleep(0.05) end
  end
  print("latency", format[1], before, plugin:signal_latency())
end
close_session()
