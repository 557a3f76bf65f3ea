# Builds ../rom.gba. Debian 12's gcc-arm-none-eabi (12.2.rel1) reproduces the committed file byte for byte.
ROM ?= ../rom.gba
SOURCES = start.s main.c hero.c boss.c entities.c scene.c art.c canvas.c
FLAGS = -mcpu=arm7tdmi -mthumb -O2 -std=c11 -Wall -Wextra -Werror -ffreestanding -nostdlib -fno-strict-aliasing

.PHONY: rom
rom:
	arm-none-eabi-gcc $(FLAGS) -T cartridge.ld $(SOURCES) -lgcc -o "$(ROM).elf"
	arm-none-eabi-objcopy -O binary "$(ROM).elf" "$(ROM)"
	chmod a-x "$(ROM)"
	rm "$(ROM).elf"

# After a change to the game, the hash and the start state must follow the ROM.
.PHONY: state
state: rom
	sha1sum < ../rom.gba | cut -d ' ' -f 1 > ../rom.sha
	gym-arcade retro capture .. --script start-inputs.txt --force
	rm ../CinderWarden.json
