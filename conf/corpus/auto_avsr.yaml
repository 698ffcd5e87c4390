name: auto_avsr
root: null # the folder that holds labels/
lists: "*.csv" # which of the files in labels/ to read
split_seed: 0 # chooses validation clips, if the lists have none but test ones
