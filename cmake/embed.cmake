# Writes OUTPUT, a C file that holds the text of each of FILES (paths below ROOT, joined by |).
string(REPLACE "|" ";" files "${FILES}")
set(arrays "")
set(entries "")
foreach(path ${files})
  string(MAKE_C_IDENTIFIER ${path} name)
  file(READ ${ROOT}/${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND entries "    {\"${path}\", (const char *)${name}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"toolchain/embedded.h\"\n${arrays}"
     "const embedded_file embedded_files[] = {\n${entries}    {0}};\n")
