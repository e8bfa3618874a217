import { Module } from '@nestjs/common';
import type { RoleApp } from '../../service/src/service.module.js';
import { JobRunner } from './job-runner.js';
import { WorkerService } from './worker.service.js';

@Module({ providers: [JobRunner, WorkerService] })
export class WorkerModule {}

export const workerApp: RoleApp = { module: WorkerModule, work: WorkerService };
