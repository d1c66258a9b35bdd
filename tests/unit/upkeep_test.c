/* Dynamic partitions and the recycle bin, under a clock that the test sets. */
