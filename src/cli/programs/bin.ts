#!/usr/bin/env node
import { COMMANDS } from '../all-commands.js';
import { runAsProcess } from './run-as-process.js';

runAsProcess(COMMANDS);
