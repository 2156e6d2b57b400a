std = "lua54"
max_line_length = 120

-- Editor stubs declare arguments that they never use.
files["**/*.d.lua"] = { unused_args = false, ignore = { "241" } }
