"""How fixed predictions fare on some rows: in all, by subgroup and by grade, and against development."""
