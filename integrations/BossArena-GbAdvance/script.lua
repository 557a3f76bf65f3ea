-- A boss fight pays the boss's lost HP, and ends when either side dies or the boss is gone.

-- What each HP that the player loses costs. A script listed after this one may set it.
damage_penalty = 0

local BOSS_UPDATE_FUNCTIONS = {[0x08095321] = true, [0x08072769] = true}
local GAME_OVER = 5

local boss, player_hp

local function begin()
  boss = data.boss_update
  assert(BOSS_UPDATE_FUNCTIONS[boss], "boss_update does not point at this start state's boss")
  player_hp = data.player_hp
  data.boss_hp_left = data.boss_hp
  data.won = false
end

-- A slot that was cleared or reused holds some other number where the boss's HP was.
local function boss_is_there()
  if not boss then begin() end
  return data.boss_update == boss
end

function fight_is_over()
  return not boss_is_there() or data.boss_hp <= 0 or data.player_hp <= 0 or data.game_mode == GAME_OVER
end

function fight_reward()
  local dealt = 0
  if boss_is_there() then
    -- Only new lows pay, and only down to zero, so a won fight sums to the boss's starting HP.
    dealt = math.max(data.boss_hp_left - math.max(data.boss_hp, 0), 0)
    data.boss_hp_left = data.boss_hp_left - dealt
    data.won = data.boss_hp_left == 0
  end
  local taken = math.max(player_hp - math.max(data.player_hp, 0), 0)
  player_hp = data.player_hp
  return dealt - damage_penalty * taken
end
