#include "textflag.h"

// func enter(text *byte, row *int32, memory *float64)
TEXT ·enter(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ   text+0(FP), R13
	MOVQ   row+8(FP), SI
	MOVQ   memory+16(FP), DI
	VXORPD X15, X15, X15
	MOVL   (SI), AX
	ADDQ   R13, AX
	JMP    AX
