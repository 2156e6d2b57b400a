local mr = require "moonrig"

mr.test("they take turns, and Bea is won over", function()
  mr.load("dialogue.lua")
  local ada, bea, turns = mr.find("ada"), mr.find("bea"), {}
  while mr.time() < 18 do
    mr.wait()
    local speaker = ada:mouth().viseme ~= "sil" and "ada" or bea:mouth().viseme ~= "sil" and "bea" or turns[#turns]
    turns[#turns + 1] = turns[#turns] ~= speaker and speaker or nil
  end
  mr.expect(turns):equals { "ada", "bea", "ada", "bea" }
  mr.expect(bea:morph("smile")):near(1, 0.01)
end)
