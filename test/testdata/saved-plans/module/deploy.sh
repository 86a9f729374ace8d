touch ran.txt
