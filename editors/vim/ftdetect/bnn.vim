autocmd BufRead,BufNewFile *.bnn setfiletype bnn
