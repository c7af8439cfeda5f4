#include "textflag.h"

// func enter(text *byte, row *int32, memory *float64)
TEXT ·enter(SB), NOSPLIT|NOFRAME, $0-24
	MOVD  text+0(FP), R2
	MOVD  row+8(FP), R1
	MOVD  memory+16(FP), R0
	FMOVD ZR, F31
	MOVW  (R1), R3
	ADD   R2, R3
	JMP   (R3)
