local mr = require "moonrig"

mr.test("they take turns, and Bea is won over", function()
  mr.load("dialogue.lua")
  local ada, bea, turns, smile = mr.find("ada"), mr.find("bea"), {}, 0
  while mr.time() < 18 do
    mr.wait()
    local speaker = ada:mouth().viseme ~= "sil" and "ada" or bea:mouth().viseme ~= "sil" and "bea" or turns[#turns]
    turns[#turns + 1] = turns[#turns] ~= speaker and speaker or nil
    smile = math.max(smile, bea:morph("smile"))
  end
  mr.expect(turns):equals { "ada", "bea", "ada", "bea" }
  mr.expect(smile > 0.6):equals(true)
end)
