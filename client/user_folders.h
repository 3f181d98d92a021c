#pragma once

#include "base/user_folders.h"
