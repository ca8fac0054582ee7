# Turns the headers' plain comments into Doxygen's markup.
1s|^/\*\*|/** @file\n|
/^ *(\/\*\*| \*)/s|<(tarn/[a-z/]+\.h)>|\1|g
s/(^ *\*|\.) (Ownership|Threads|Errors|Flags|Stability): /\1 <br><b>\2:<\/b> /g
s/Since: ([0-9.]+)/@since \1/
