-- Opens a project with a rig in each format, plays notes through it, and writes what comes out.
local frames = 48000
local scripts = os.getenv("XDG_CONFIG_HOME") .. "/ardour7/scripts/"

local function add_script(name, body)
  local file = assert(io.open(scripts .. name .. ".lua", "w"))
  file:write(('ardour { type = "dsp", name = "%s", license = "MIT", author = "Sincline" }\n'):format(name),
    "function dsp_ioconfig() return { { audio_in = 2, audio_out = 2 } } end\n",
    ("local frames = %d\n"):format(frames), body)
  file:close()
end

-- A second of silence comes first, in which the rig is faded in.
add_script("Notes", [[
local at = -48000
function dsp_run(_, outs, count)
  local left, right = outs[1]:array(), outs[2]:array()
  for i = 1, count do
    left[i] = at < 0 and 0 or
      0.3 * math.exp(-(at % 16000) / 1500) * math.cos(0.03 * at + math.sin(0.11 * at))
    right[i] = -left[i]
    at = at + 1
  end
end]])

-- From the first sound on. The last number says that it is full.
add_script("Capture", [[
local at = 0
function dsp_init() self:shmem():allocate(2 * frames + 1) self:shmem():clear() end
function dsp_run(ins, _, count)
  local left, right, kept = ins[1]:array(), ins[2]:array(), self:shmem():to_float(0):array()
  for i = 1, count do
    if at < frames and (at > 0 or math.abs(left[i]) > 1e-4) then
      at = at + 1
      kept[at], kept[frames + at] = left[i], right[i]
    end
  end
  if at == frames then kept[2 * frames + 1] = 1 end
end]])

AudioEngine:set_backend("None (Dummy)", "", "")
local folder, formats = os.getenv("SESSION"), { "VST3", "LV2" }
local session = create_session(folder, "test", 48000)
for _, format in ipairs(formats) do
  local bus = session:new_audio_route(2, 2, nil, 1, format, ARDOUR.PresentationInfo.Flag.AudioBus,
    ARDOUR.PresentationInfo.max_order):front()
  local rig = ARDOUR.LuaAPI.new_plugin(session, "Sincline", ARDOUR.PluginType[format], "")
  bus:add_processor_by_index(rig, 0, nil, true)
  local plugin = rig:to_insert():plugin(0)
  if format == "LV2" then assert(plugin:load_preset(plugin:preset_by_label("Rig"))) end
end
session:save_state("", false, false, false, false, false)
close_session()
collectgarbage()

-- Ardour 7.3 hangs on a VST3's preset, so that state goes into the project, in place of its values.
local path = folder .. "/test.ardour"
local chunk = assert(io.open(os.getenv("XDG_CONFIG_HOME") .. "/chunk")):read("a")
local project = assert(io.open(path)):read("a"):gsub("<vst3 .-</vst3>", function(plugin)
  return (plugin:gsub("<Port .-/>", ""):gsub("<chunk>.-</chunk>", "<chunk>" .. chunk .. "</chunk>"))
end)
assert(io.open(path, "w")):write(project):close()

session = load_session(folder, "test")
for _, format in ipairs(formats) do
  local bus = session:route_by_name(format)
  local capture = ARDOUR.LuaAPI.new_luaproc(session, "Capture")
  bus:add_processor_by_index(capture, 1, nil, true)
  bus:add_processor_by_index(ARDOUR.LuaAPI.new_luaproc(session, "Notes"), 0, nil, true)
  local kept = capture:to_insert():plugin(0):to_luaproc():shmem():to_float(0):array()
  for _ = 1, 400 do
    if kept[2 * frames + 1] == 0 then sleep(0.05) end
  end
  local file = assert(io.open(folder .. "/" .. format .. ".f32", "wb"))
  for i = 1, 2 * frames do file:write(string.pack("f", kept[i])) end
  file:close()
end
close_session()
