name: av_hubert
root: null # the folder that holds train.tsv and train.wrd, such as 433h_data
split_seed: 0 # chooses validation clips, if the lists have none but test ones
