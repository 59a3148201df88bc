include "nosets.mzn";
