#compdef tunectl
local -a found=(${(f)"$(tunectl --complete "${(@)words[2,CURRENT]}")"})
if (($#found)); then compadd -- $found; else _files; fi
