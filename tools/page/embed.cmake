# cmake -DOUTPUT=page.c -P embed.cmake: puts the style and the scripts into page.html, and writes it as C.

set(folder "${CMAKE_CURRENT_LIST_DIR}")
file(READ "${folder}/page.html" page)
file(READ "${folder}/page.css" style)
set(script "")
foreach(name elements place list search file live chart values details entities archetypes differences systems
             timeline main)
    file(READ "${folder}/${name}.js" part)
    string(APPEND script "${part}\n")
endforeach()
string(REPLACE "/*STYLE*/" "${style}" page "${page}")
string(REPLACE "/*SCRIPT*/" "${script}" page "${page}")

set(marker "/*DATA*/")
string(FIND "${page}" "${marker}" start)
string(LENGTH "${marker}" length)
math(EXPR end "${start} + ${length}")
string(SUBSTRING "${page}" 0 ${start} before_data)
string(SUBSTRING "${page}" ${end} -1 after_data)

# As numbers, since compilers limit the length of a string.
set(source "#include \"tools/page/page.h\"\n")
string(REPEAT "0x..," 20 line)
foreach(half before_data after_data)
    string(HEX "${${half}}" bytes)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
    string(APPEND source "\nconst unsigned char varve_page_${half}[] = {\n${bytes}0};\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
