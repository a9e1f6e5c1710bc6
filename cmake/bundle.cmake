# Joins the files of FOLDER into the page's template OUTPUT: cmake -DFOLDER= -DOUTPUT= -P bundle.cmake
#
# A page is one file, so its modules become one: imports and `export` are dropped, and main.js comes
# last. Top-level names must therefore differ between modules, and only main.js may use another
# module's while it loads.

# The form in which a Content-Security-Policy names the one script or style that it allows.
function(policy_hash text result)
  set(digits ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hexadecimal "${text}")
  string(APPEND hexadecimal 00)
  foreach(at RANGE 0 63 3)
    string(SUBSTRING ${hexadecimal} ${at} 3 bits)
    foreach(shift 6 0)
      math(EXPR number "0x${bits} >> ${shift} & 63")
      string(SUBSTRING ${digits} ${number} 1 digit)
      string(APPEND base64 ${digit})
    endforeach()
  endforeach()
  string(SUBSTRING ${base64} 0 43 base64)
  set(${result} "'sha256-${base64}='" PARENT_SCOPE)
endfunction()

function(join pattern last result)
  file(GLOB files ${FOLDER}/${pattern})
  if(last)
    list(REMOVE_ITEM files ${FOLDER}/${last})
    list(APPEND files ${FOLDER}/${last})
  endif()
  foreach(file ${files})
    file(READ ${file} text)
    string(APPEND all "\n${text}")
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

join(*.css "" STYLE)
join(*.js main.js SCRIPT)
string(REGEX REPLACE "\nimport [^;]*;" "" SCRIPT "${SCRIPT}")
string(REPLACE "\nexport " "\n" SCRIPT "${SCRIPT}")
policy_hash("${STYLE}" STYLE_HASH)
policy_hash("${SCRIPT}" SCRIPT_HASH)
file(READ ${FOLDER}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "${page}")
